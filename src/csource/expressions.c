/* Arithmetic as C expressions that have no undefined behaviour for any operands. */
#include "csource/writer.h"

/* $N is an operand, #N the same as a signed integer, W the operands' width, R the result's, and F the suffix
 * of a float function. The caller cuts an integer result to its width. */
/* clang-format off */
static const char *const TEMPLATES[IR_OP_COUNT] = {
    [IR_SELECT] = "$0 ? $1 : $2",
    [IR_IADD] = "$0 + $1",
    [IR_ISUB] = "$0 - $1",
    [IR_IMUL] = "$0 * $1",
    [IR_UMUL_HIGH] = "sh_mul_high($0, $1, W)",
    [IR_SMUL_HIGH] = "sh_mul_high($0, $1, W) - (#0 < 0 ? $1 : 0) - (#1 < 0 ? $0 : 0)",
    [IR_UDIV] = "$1 ? $0 / ($1 + !$1) : ~$1",
    [IR_UREM] = "$1 ? $0 % ($1 + !$1) : $0",
    [IR_SDIV] = "sh_sdiv(#0, #1)",
    [IR_SREM] = "sh_srem(#0, #1)",
    [IR_SMOD] = "sh_smod(#0, #1)",
    [IR_UADD_SAT] = "$0 > sh_mask(W) - $1 ? sh_mask(W) : $0 + $1",
    [IR_SADD_SAT] = "sh_sadd_sat($0, $1, W)",
    [IR_IABS] = "#0 < 0 ? 0 - $0 : $0",
    [IR_UMIN] = "$0 < $1 ? $0 : $1",
    [IR_UMAX] = "$0 > $1 ? $0 : $1",
    [IR_SMIN] = "#0 < #1 ? $0 : $1",
    [IR_SMAX] = "#0 > #1 ? $0 : $1",
    [IR_AND] = "$0 & $1",
    [IR_OR] = "$0 | $1",
    [IR_XOR] = "$0 ^ $1",
    [IR_NOT] = "~$0",
    [IR_SHL] = "$0 << $1 % W",
    [IR_USHR] = "$0 >> $1 % W",
    [IR_SSHR] = "sh_sshr(#0, $1 % W)",
    [IR_UBFE] = "sh_field($0, $1 % 32, $2 % 32, 0)",
    [IR_SBFE] = "sh_field($0, $1 % 32, $2 % 32, 1)",
    [IR_BIT_SELECT] = "($0 & $1) | (~$0 & $2)",
    [IR_BIT_REVERSE] = "sh_reverse($0)",
    [IR_BIT_COUNT] = "sh_count($0)",
    [IR_FIND_LSB] = "sh_msb($0 & (0 - $0))",
    [IR_FIND_UMSB] = "sh_msb($0)",
    [IR_FIND_SMSB] = "sh_msb(#0 < 0 ? ~$0 : $0)",
    [IR_UDOT4] = "sh_dot4($0, $1, $2, 0)",
    [IR_SDOT4] = "sh_dot4($0, $1, $2, 1)",
    [IR_IEQ] = "$0 == $1",
    [IR_INE] = "$0 != $1",
    [IR_ULT] = "$0 < $1",
    [IR_UGE] = "$0 >= $1",
    [IR_SLT] = "#0 < #1",
    [IR_SGE] = "#0 >= #1",
    [IR_FADD] = "$0 + $1",
    [IR_FMUL] = "$0 * $1",
    [IR_FFMA] = "fmaF($0, $1, $2)",
    [IR_FMAD] = "fmaF($0, $1, $2)",
    [IR_FDIV] = "sh_divF($0, $1)",
    [IR_FNEG] = "-$0",
    [IR_FABS] = "fabsF($0)",
    [IR_FSAT] = "$0 > 1 ? 1 : $0 > 0 ? $0 : 0",
    [IR_FMIN] = "sh_minF($0, $1)",
    [IR_FMAX] = "sh_maxF($0, $1)",
    [IR_FFLOOR] = "floorF($0)",
    [IR_FCEIL] = "ceilF($0)",
    [IR_FTRUNC] = "truncF($0)",
    [IR_FROUND] = "nearbyintF($0)",
    [IR_FFRACT] = "sh_fractF($0, W)",
    [IR_FRCP] = "sh_divF(1, $0)",
    [IR_FRSQ] = "sh_divF(1, sqrtF($0))",
    [IR_FSQRT] = "sqrtF($0)",
    [IR_FEXP2] = "exp2F($0)",
    [IR_FLOG2] = "log2F($0)",
    [IR_FSIN] = "sinF($0)",
    [IR_FCOS] = "cosF($0)",
    [IR_FSIN_TURNS] = "sin(sh_radians($0))",
    [IR_FCOS_TURNS] = "cos(sh_radians($0))",
    [IR_LDEXP] = "ldexpF($0, sh_power($1, W))",
    [IR_FREXP_FRACT] = "sh_mantissaF($0)",
    [IR_FREXP_EXP] = "sh_exponentF($0)",
    [IR_FEQ] = "$0 == $1",
    [IR_FNE] = "$0 != $1",
    [IR_FLT] = "$0 < $1",
    [IR_FGE] = "$0 >= $1",
    [IR_U2U] = "$0",
    [IR_S2S] = "#0",
    [IR_U2F] = "$0",
    [IR_S2F] = "#0",
    [IR_F2U] = "sh_to_unsigned($0, R)",
    [IR_F2S] = "sh_to_signed($0, R)",
    [IR_F2F] = "$0",
    [IR_F2F_RTE] = "$0",
    [IR_F2F_RTZ] = "$0",
    [IR_PACK] = "$0 | (uint64_t)$1 << W",
    [IR_HIGH] = "$0 >> R",
};
/* clang-format on */

bool c_takes_float(SignatureType type, unsigned bits)
{
    return (type == SIGNATURE_SHARED_FLOAT || type == SIGNATURE_OWN_FLOAT) && bits >= 32;
}

static const char *flushed(const CWriter *w, const char *expression, unsigned bits)
{
    bool flushes = ir_float_mode(w->shader, bits).denormals == DENORMALS_FLUSH;
    return flushes ? c_format(w, "sh_flush%u(%s)", bits, expression) : expression;
}

static const char *expand(const CWriter *w, IrOp op, unsigned bits, unsigned src_bits,
                          const char *const *srcs)
{
    Buffer text = {.arena = w->arena};
    for (const char *at = TEMPLATES[op]; *at; at++) {
        unsigned index = (unsigned)(at[1] - '0');
        if (*at == '#')
            buffer_printf(&text, "(int%u_t)%s", src_bits, srcs[index]);
        else if (*at == '$' && ir_src_type(op, index) == 'f' && op != IR_FNEG && op != IR_FABS)
            /* Halves are worked out as doubles, so that they are rounded once. */
            buffer_printf(&text, src_bits == 16 ? "(double)sh_float16(%s)" : "%s",
                          flushed(w, srcs[index], src_bits));
        else if (*at == '$')
            buffer_text(&text, srcs[index]);
        else if (*at == 'W' || *at == 'R')
            buffer_printf(&text, "%u", *at == 'W' ? src_bits : bits);
        else if (*at == 'F')
            buffer_text(&text, src_bits == 32 ? "f" : "");
        else
            buffer_append(&text, at, 1);
        at += *at == '#' || *at == '$';
    }
    return text.data;
}

const char *c_arithmetic(const CWriter *w, IrOp op, unsigned bits, unsigned src_bits, const char *const *srcs)
{
    ENSURE(w->shader->context, TEMPLATES[op]);
    if (bits == 16 && (op == IR_FNEG || op == IR_FABS))
        return c_format(w, op == IR_FNEG ? "%s ^ 0x8000" : "%s & 0x7fff", srcs[0]);
    const char *expression = expand(w, op, bits, src_bits, srcs);
    SignatureType result = ir_result_type(op);
    if (!ir_gives_float(op))
        return bits < 32 && result != SIGNATURE_BOOLEAN
                   ? c_format(w, "(%s) & %#x", expression, (unsigned)low_mask(bits))
                   : expression;
    if (op == IR_FNEG || op == IR_FABS)
        return expression;
    bool toward_zero =
        op == IR_F2F_RTZ || (op != IR_F2F_RTE && ir_float_mode(w->shader, bits).rounding == ROUND_ZERO);
    if (bits == 16)
        expression = c_format(w, "sh_half(%s, %d)", expression, toward_zero);
    else if (bits == 32 && src_bits == 64 && ir_takes_float(op, 0))
        expression = c_format(w, "sh_narrow(%s, %d)", expression, toward_zero);
    else if (toward_zero)
        fail(w->shader->context, STATUS_UNSUPPORTED,
             "the C back end has no RoundingModeRTZ for %u-bit arithmetic", bits);
    else if (result == 'F')
        expression = c_format(w, "(%s)%s", c_type(bits, true), expression);
    return flushed(w, expression, bits);
}
