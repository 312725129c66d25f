#!/bin/bash
# Prints a shader that has $1 uniform values live at once, in a workgroup of $2 invocations.
echo "shoal-ir 1
entry \"main\" stage=compute workgroup_size=$2,1,1
resource \"data\" kind=storage_buffer set=0 binding=0 written=1
b0:
%data:32 = descriptor 0 [resource=0]
%x0:32 = system_value [which=workgroup_id]"
for ((i = 0; i < $1; i++)); do
    echo "%x$((i + 1)):32 = imul %x$i, %x$i"
done
echo "%y$1:32 = iadd %x$1, 1"
for ((i = $1 - 1; i >= 0; i--)); do
    echo "%y$i:32 = imul %y$((i + 1)), %x$i"
done
echo "store %data, 0, %y0 [storage align=4]
end"
