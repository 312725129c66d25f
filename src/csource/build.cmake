shoal_generate(shoal_objects OUTPUT csource/runtime.inc GENERATOR src/support/gen/embed.c
               INPUTS ${CMAKE_CURRENT_LIST_DIR}/runtime.c.in)
