add_library(shoal_pending STATIC src/api/gen/pending.c)
target_link_libraries(shoal_core PUBLIC shoal_pending)
