#version 450
// A walk of a tree with too short a stack, in nested structs that are passed to functions.
layout(local_size_x = 32) in;
layout(binding = 3) buffer Result { uint result[]; };
#ifdef FIXED
#define DEPTH 8
#else
#define DEPTH 4
#endif
struct Stack { uint nodes[DEPTH]; int size; };
struct Hit { float t; uint node; };
struct Walk { Stack stack; Hit best; };
void push(inout Stack stack, uint node) {
    stack.nodes[stack.size++] = node; // out-of-bounds: index 4 is outside 'stack.nodes'
}
uint pop(inout Stack stack) {
    stack.size--;
    return stack.size < DEPTH ? stack.nodes[stack.size] : 64;
}
Walk begin() {
    Walk walk;
    walk.stack.size = 0;
    walk.best.t = 1e9;
#ifdef FIXED
    walk.best.node = 0;
#endif
    return walk;
}
void main() {
    uint i = gl_LocalInvocationIndex;
    Walk walk = begin();
    push(walk.stack, 1);
    while (walk.stack.size > 0) {
        uint node = pop(walk.stack);
        if (node < 32) {
            push(walk.stack, 2 * node);
            push(walk.stack, 2 * node + 1);
        } else if (node == 40 + i) {
            walk.best = Hit(1.0, node);
        }
    }
    result[i] = walk.best.node; // uninitialized: 'walk.best.node'
}
