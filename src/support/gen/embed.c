/* usage: embed INPUT OUTPUT. Writes a file's bytes as the body of a C array initializer. */
#include <stdio.h>

int main(int argc, char **argv)
{
    FILE *input = argc == 3 ? fopen(argv[1], "rb") : NULL;
    FILE *output = input ? fopen(argv[2], "w") : NULL;
    if (!output) {
        perror("embed");
        return 1;
    }
    for (int byte; (byte = getc(input)) != EOF;)
        fprintf(output, "%d,%s", byte, byte == '\n' ? "\n" : "");
    fclose(input);
    return fclose(output) != 0;
}
