#ifndef SHOAL_CLI_CLI_H
#define SHOAL_CLI_CLI_H
int cli_main(int argc, char **argv);
#endif
