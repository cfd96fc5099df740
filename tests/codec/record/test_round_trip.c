/* Random entities of every type come back equal, in any attribute order. */
#include "codec/arena_test.h"
#include "codec/record/record.h"
#include "core/types/scalar.h"
#include "forms.h"

#include <math.h>

typedef struct DYNA_MAY_ALIAS {
    char *items;
    size_t count;
} array_t;

static void fill_record(const dyna_record_t *record, char *object, int depth);

static dyna_str_t random_text(size_t unique) {
    static const char *const pieces[] = {"a", "word ", "\"", "\\", "\n", "\x01", "é", "€", "😀"};
    dyna_str_t text = dyna_arena_printf(arena, "%zu", unique);
    for (size_t i = test_below(8); i > 0; i--)
        text = dyna_arena_printf(arena, "%s-%s", text.ptr, pieces[test_below(DYNA_COUNT(pieces))]);
    return text;
}

static dyna_value_t random_value(int depth) {
    dyna_value_t *items = dyna_arena_alloc(arena, 2, sizeof *items);
    dyna_item_t map = {0};
    switch (test_below(depth > 3 ? 4 : 7)) {
    case 0: return dyna_value_str(random_text(0));
    case 1: return dyna_value_int((int64_t)test_random());
    case 2: return dyna_value_bool(test_below(2));
    case 3: return dyna_value_bytes(dyna_bytes("\0\xff\1", test_below(4)));
    case 4:
        items[0] = dyna_value_int(1);
        items[1] = dyna_value_double(0.5);
        return dyna_value_set(items, 2);
    case 5:
        items[0] = random_value(depth + 1);
        items[1] = dyna_value_null();
        return dyna_value_list(items, test_below(3));
    default:
        for (size_t i = test_below(3); i > 0; i--)
            REQUIRE_OK(dyna_item_setn(&map, arena, random_text(i), random_value(depth + 1)));
        return dyna_value_map(map);
    }
}

static dyna_timestamp_t random_timestamp(dyna_form_t form) {
    int64_t step = form == DYNA_FORM_EPOCH_SECONDS   ? DYNA_TICKS_PER_SECOND
                   : form == DYNA_FORM_SDK_TIMESTAMP ? DYNA_TICKS_PER_MS
                                                     : 1;
    int64_t ticks =
        dyna_timestamp(2, 1, 1, 0, 0, 0).ticks + (int64_t)test_below(9990 * 365 * (size_t)DYNA_TICKS_PER_DAY);
    return dyna_timestamp_with_offset(dyna_timestamp_from_ticks(ticks - ticks % step),
                                      (int)test_below(1681) - 840);
}

static void fill_custom(const dyna_type_t *type, void *value) {
    if (type->converter == &money_converter) *(money_t *)value = (money_t){(int64_t)test_random()};
    if (type->converter == &name_converter)
        *(person_name_t *)value = (person_name_t){"Ada", random_text(0).ptr};
    if (type->converter == &code_converter) *(code_t *)value = (code_t){"abc", 0};
}

static void fill(const dyna_type_t *type, void *slot, size_t unique, int depth);

static void fill_array(const dyna_type_t *type, array_t *array, bool never_empty, int depth) {
    size_t most = type->element->enumeration ? 3 : depth < 2 ? 40 : 3;
    array->count = never_empty + test_below(most);
    array->items = dyna_arena_alloc(arena, array->count, type->entry_size);
    for (size_t i = 0; i < array->count; i++) {
        char *entry = array->items + i * type->entry_size;
        if (type->kind == DYNA_TYPE_MAP) *(dyna_str_t *)entry = random_text(i);
        fill(type->element, entry + type->value_offset, i + 1, depth + 1);
    }
}

/* Values with another `unique` differ, as those of a set must. */
static void fill(const dyna_type_t *type, void *slot, size_t unique, int depth) {
    if (type->optional && (depth > 4 || !test_below(4))) return;
    void *value = type->boxed ? (*(void **)slot = dyna_arena_alloc(arena, 1, type->size)) : slot;
    uint64_t bits = (test_random() >> test_below(64) & ~UINT64_C(63)) | unique;
    dyna_str_t text = type->converter ? dyna_s("LOUD") : random_text(unique);
    dyna_value_t any = dyna_value_null();
    switch (type->kind) {
    case DYNA_TYPE_STRING: *(dyna_str_t *)value = text; break;
    case DYNA_TYPE_BYTES: *(dyna_bytes_t *)value = dyna_bytes(text.ptr, text.len + 1); break;
    case DYNA_TYPE_BOOL: *(bool *)value = test_below(2); break;
    case DYNA_TYPE_FLOAT:
        if (type->size == sizeof(float)) *(float *)value = (float)(int32_t)bits / 977;
        if (type->size == sizeof(double))
            *(double *)value = (double)(int32_t)bits * (unique ? 1 / 3.0 : 1e100);
        break;
    case DYNA_TYPE_DECIMAL:
        *(dyna_decimal_t *)value = (dyna_decimal_t){.low = bits,
                                                    .high = test_random() >> 2 >> test_below(64),
                                                    .scale = unique ? 2 : (int32_t)test_below(200) - 80,
                                                    .negative = bits && test_below(2)};
        break;
    case DYNA_TYPE_UUID: REQUIRE_OK(dyna_uuid_v4(value)); break;
    case DYNA_TYPE_TIMESTAMP: *(dyna_timestamp_t *)value = random_timestamp(type->form); break;
    case DYNA_TYPE_DATE: *(dyna_date_t *)value = dyna_timestamp_date(random_timestamp(0)); break;
    case DYNA_TYPE_TIME: *(dyna_time_t *)value = dyna_timestamp_time(random_timestamp(0)); break;
    case DYNA_TYPE_DURATION: *(dyna_duration_t *)value = dyna_duration_from_ticks((int64_t)bits); break;
    case DYNA_TYPE_VALUE: *(dyna_value_t *)value = random_value(depth); break;
    case DYNA_TYPE_JSON:
        any = random_value(depth);
        REQUIRE_OK(dyna_value_to_plain_json(&any, arena, value));
        break;
    case DYNA_TYPE_ENUM:
        dyna_store_uint(value, type->size, unique ? unique : 1 + test_below(type->enumeration->count));
        break;
    case DYNA_TYPE_RECORD: fill_record(type->record, value, depth + 1); break;
    case DYNA_TYPE_LIST:
    case DYNA_TYPE_SET:
    case DYNA_TYPE_MAP: fill_array(type, value, unique != 0, depth); break;
    case DYNA_TYPE_CUSTOM: fill_custom(type, value); break;
    default: dyna_store_uint(value, type->size, bits);
    }
}

static void fill_record(const dyna_record_t *record, char *object, int depth) {
    for (uint32_t i = 0; i < record->field_count; i++)
        fill(record->fields[i].type, object + record->fields[i].offset, 0, depth);
}

static sample_t random_sample(void) {
    sample_t sample = {0};
    fill_record(&sample_record, (char *)&sample, 0);
    sample.id = dyna_s("id");
    return sample;
}

static void shuffle(const void *items, size_t count, size_t size) {
    char *array = (char *)items, held[sizeof(dyna_attribute_t)];
    for (; count > 1; count--) {
        char *other = array + test_below(count) * size, *last = array + (count - 1) * size;
        memcpy(held, other, size);
        memmove(other, last, size);
        memcpy(last, held, size);
    }
}

/* As the service may: attributes and the elements of sets. */
static void shuffle_value(dyna_value_t *value) {
    if (value->kind == DYNA_VALUE_M) {
        value->as.map = dyna_item(value->as.map.attributes, value->as.map.count);
        shuffle(value->as.map.attributes, value->as.map.count, sizeof(dyna_attribute_t));
        for (size_t i = 0; i < value->as.map.count; i++)
            shuffle_value((dyna_value_t *)&value->as.map.attributes[i].value);
    } else if (dyna_value_kind_is_set(value->kind)) {
        shuffle(value->as.list.items, value->as.list.count, sizeof *value);
    }
}

TEST_LOOP(what_is_written_reads_back_equal, 2) {
    for (int i = 0; i < 60; i++) {
        arena = dyna_arena_new();
        sample_t sample = random_sample(), other = random_sample(), back;
        dyna_value_t stored = dyna_value_of_kind(DYNA_VALUE_M);
        dyna_str_t json, again;
        REQUIRE_OK(sample_to_json(&sample, arena, &json));
        REQUIRE_OK(sample_to_item(&sample, arena, &stored.as.map));
        if (_i) shuffle_value(&stored);
        REQUIRE_OK(sample_from_item(&stored.as.map, arena, &back));
        sample_t *clone = sample_clone(&back);
        REQUIRE_MSG(sample_equal(&sample, &back) && sample_equal(clone, &sample), "%.2000s", json.ptr);
        REQUIRE(!sample_equal(&sample, &other));
        REQUIRE_OK(sample_to_json(clone, arena, &again));
        REQUIRE(_i || dyna_str_equal(json, again));
        dyna_free(clone);
        dyna_arena_free(arena);
    }
}

ARENA_TEST(every_field_counts_in_equality) {
    const dyna_record_t *records[] = {&scalars_record, &groups_record, &converted_record};
    for (size_t r = 0; r < DYNA_COUNT(records); r++) {
        const dyna_record_t *record = records[r];
        for (uint32_t i = 0; i < record->field_count * 10; i++) {
            const dyna_field_t *field = &record->fields[i / 10];
            char *a = dyna_arena_alloc(arena, 2, record->size), *b = a + record->size;
            fill(field->type, a + field->offset, 0, 2);
            fill(field->type, b + field->offset, 0, 2);
            dyna_item_t first, second;
            REQUIRE_OK(dyna_record_to_item(record, a, arena, &first));
            REQUIRE_OK(dyna_record_to_item(record, b, arena, &second));
            REQUIRE_MSG(dyna_record_equal(record, a, b) == dyna_item_equal(&first, &second), "%s",
                        field->name);
        }
    }
}

static dyna_code_t round_trip(const sample_t *sample, dyna_arena_t *own) {
    dyna_item_t item;
    sample_t back;
    DYNA_TRY(sample_to_item(sample, own, &item));
    DYNA_TRY(dyna_item_set(&item, own, "Unknown", dyna_value_s("kept")));
    DYNA_TRY(sample_from_item(&item, own, &back));
    DYNA_TRY(sample_copy(&back, own, &back));
    sample_t *clone = sample_clone(&back);
    REQUIRE(!clone || sample_equal(clone, sample) || test_allocation_failed());
    dyna_free(clone);
    return clone ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static void round_trip_with_little_memory(void *sample) {
    dyna_arena_t *own = dyna_arena_new();
    dyna_code_t code = own ? round_trip(sample, own) : DYNA_E_NO_MEMORY;
    REQUIRE_MSG(code == DYNA_OK || (code == DYNA_E_NO_MEMORY && test_allocation_failed()), "%s",
                dyna_last_error()->message);
    dyna_arena_free(own);
}

ARENA_TEST(every_allocation_may_fail) {
    sample_t sample = random_sample();
    test_fail_each_allocation(round_trip_with_little_memory, &sample);
}
