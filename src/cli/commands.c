#include "cli/cli.h"
int cli_main(int argc, char **argv)
{
    return argc && argv ? 2 : 3;
}
