/* A side table from values to values, for a pass that notes one for only a few, and makes more as it goes. */
#ifndef SHOAL_IR_VALUE_MAP_H
#define SHOAL_IR_VALUE_MAP_H

#include "ir/ir.h"

/* Zero is empty. */
typedef struct ValueMap {
    Value **by_id;
    uint32_t size;
} ValueMap;

static inline Value *value_map_get(const ValueMap *map, const Value *key)
{
    return key->id < map->size ? map->by_id[key->id] : NULL;
}

static inline Value *value_map_set(Arena *arena, ValueMap *map, const Value *key, Value *value)
{
    if (key->id >= map->size) {
        uint32_t size = 2 * key->id + 16;
        Value **wider = NEW_ARRAY(arena, Value *, size);
        if (map->size)
            memcpy(wider, map->by_id, map->size * sizeof(Value *));
        *map = (ValueMap){wider, size};
    }
    return map->by_id[key->id] = value;
}

#endif
