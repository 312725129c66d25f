#version 450
layout(location = 0) in float angle;
layout(location = 0) out float slope;

void main()
{
    slope = dFdxFine(sin(angle));
}
