// A buffer that is smaller than its block.
#version 450
layout(binding = 0) buffer In { uint words[255]; uint last, beyond; };
layout(binding = 1) buffer Out { uint b; };

void main()
{
#ifdef FIXED
    b = last;
#else
    b = beyond; // out-of-bounds: 'beyond' at byte 1024 is outside its buffer, of 1024 bytes
#endif
}
