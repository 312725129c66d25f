# Bash completion for shoal. The words come from the command's own help, so they are always current.
_shoal() {
    local shoal=$1 word=$2 previous=$3 words='' help
    if [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == help ]]; then
        words="--help --version $("$shoal" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
    elif [[ $previous == -t || $previous == --target ]]; then
        words=$("$shoal" targets | awk 'NR > 1 { print $1 }')
        case ${COMP_WORDS[1]} in
        run) words+=' ir c' ;;
        stats | report) words+=' all' ;;
        esac
        # Only the last of a list is completed.
        [[ $word != *,* ]] || words=$(printf "${word%,*},%s " $words)
    else
        help=$("$shoal" help "${COMP_WORDS[1]}" 2>/dev/null | grep -E '^  (-.,|   ) --')
        if [[ $word == -* ]]; then
            words=$(cut -c7- <<<"$help" | cut -d' ' -f1)
        elif [[ $previous == -* ]]; then
            words=$(grep -F -e " $previous " -e " $previous," <<<"$help" | cut -c7- |
                awk '$2 ~ /^[a-z0-9|]*\|/ { gsub(/\|/, " ", $2); print $2 }')
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _shoal shoal
