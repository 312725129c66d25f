#version 450
// Relaxation until nothing changes. The flag is cleared while others still test it.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Labels { uint labels[]; };
shared uint label[128];
shared bool changed;
void main() {
    uint t = gl_LocalInvocationIndex;
    label[t] = labels[t] % 5;
    for (uint round = 0; round < 4; round++) {
        if (t == 0)
            changed = false;
        barrier();
        uint least = min(label[t], label[(t + 1) % 128]);
        barrier();
        if (least < label[t]) {
            label[t] = least;
            changed = true;
        }
        barrier();
        bool is_done = !changed; // race: 'changed' is read .* written at \S+:12
#ifdef FIXED
        barrier();
#endif
        labels[128 + t] = uint(is_done);
    }
    labels[t] = label[t];
}
