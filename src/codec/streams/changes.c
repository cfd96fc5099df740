/* Decodes stream records into changes. This is the hot path of a stream reader, so it walks the tape itself.
 */
#include "codec/streams/changes.h"

#include "codec/record/record.h"
#include "codec/streams/group_items.h"
#include "codec/value/error_path.h"
#include "core/types/time_text.h"

/* Comparing with a literal compiles to a few word compares. */
#define IS(text, literal)                                                                                    \
    ((text).len == sizeof(literal) - 1 && memcmp((text).ptr, literal, sizeof(literal) - 1) == 0)

/* The members of a record, found but not yet decoded. */
typedef struct {
    dyna_stream_record_t *change; /* has all but keys and images */
    dyna_change_kind_t kind;      /* as the record has it */
    dyna_node_t keys, before, after;
} parts_t;

__attribute__((noinline)) static void read_time_text(dyna_str_t text, dyna_timestamp_t *time) {
    char zoned[DYNA_TIME_TEXT_SIZE];
    if (!text.len || text.len >= sizeof zoned || dyna_timestamp_read(time, text)) return;
    memcpy(zoned, text.ptr, text.len);
    zoned[text.len] = 'Z';
    dyna_timestamp_read(time, dyna_sn(zoned, text.len + 1));
}

static inline void read_time(dyna_node_t node, dyna_timestamp_t *time) {
    const double latest = 253402300799.0; /* the end of year 9999 */
    const double slack_ms = 0.001;        /* for a fraction that a double holds as slightly less */
    double seconds;
    if (!dyna_node_double(node, &seconds)) {
        read_time_text(dyna_node_str(node), time);
    } else if (seconds >= 0 && seconds <= latest) {
        time->ticks = (int64_t)(seconds * 1000 + slack_ms) * DYNA_TICKS_PER_MS;
        time->set = true;
    }
}

dyna_timestamp_t dyna_stream_time(dyna_node_t node) {
    dyna_timestamp_t time = {0};
    read_time(node, &time);
    return time;
}

/* Lambda spells the member with a small letter. */
__attribute__((noinline)) static bool is_time_to_live(dyna_node_t identity) {
    dyna_str_t principal = dyna_node_str(dyna_node_get(identity, "PrincipalId"));
    if (!principal.ptr) principal = dyna_node_str(dyna_node_get(identity, "principalId"));
    return IS(principal, "dynamodb.amazonaws.com");
}

static dyna_change_kind_t kind_named(dyna_str_t name) {
    return IS(name, "MODIFY")   ? DYNA_CHANGE_MODIFY
           : IS(name, "INSERT") ? DYNA_CHANGE_INSERT
           : IS(name, "REMOVE") ? DYNA_CHANGE_REMOVE
                                : 0;
}

/* moto writes {} for a missing image. */
static dyna_node_t image_in(dyna_node_t node) {
    return dyna_node_kind(node) == DYNA_NODE_OBJECT && dyna_node_count(node) ? node : (dyna_node_t){0};
}

static inline bool is_string(const uint64_t *at) { return dyna_tape_is(at, DYNA_NODE_STRING); }

/* The member after the one whose name is at `at`. */
static inline const uint64_t *next_member(const uint64_t *at, const struct dyna_json_document *document) {
    if (is_string(at + 1)) return at + 2;
    if (dyna_tape_is(at + 1, DYNA_NODE_OBJECT)) return dyna_tape_after_container(document, at + 1);
    return dyna_node_after((dyna_node_t){at + 1, document}).at;
}

/* A walk over an object. Asking for members in the order in which the service writes them costs one
 * comparison each; any other order takes more rounds. */
typedef struct {
    const uint64_t *at;
    const char *strings;
    dyna_node_t value; /* of the member last taken */
} walk_t;

static inline walk_t walk_over(dyna_node_t object) {
    static const uint64_t end = 0;
    return (walk_t){dyna_node_kind(object) == DYNA_NODE_OBJECT ? object.at + 1 : &end,
                    object.document->strings, object};
}

/* Whether the next member has that name, and if so moves past it. */
static inline bool take(walk_t *walk, const char *name) {
    if (!is_string(walk->at)) return false;
    dyna_str_t found = dyna_tape_text(walk->strings, *walk->at);
    if (found.len != strlen(name) || memcmp(found.ptr, name, strlen(name)) != 0) return false;
    walk->value.at = walk->at + 1;
    walk->at = next_member(walk->at, walk->value.document);
    return true;
}

static inline void take_body_apart(dyna_node_t body, parts_t *parts) {
    enum { TRAILER_WORDS = 6 }; /* SizeBytes, StreamViewType and the brace: too few for keys or an image */
    dyna_stream_record_t *change = parts->change;
    for (walk_t walk = walk_over(body); is_string(walk.at);) {
        const uint64_t *start = walk.at;
        if (take(&walk, "ApproximateCreationDateTime")) read_time(walk.value, &change->time);
        if (take(&walk, "Keys")) parts->keys = walk.value;
        if (take(&walk, "NewImage")) parts->after = image_in(walk.value);
        if (take(&walk, "OldImage")) parts->before = image_in(walk.value);
        if (take(&walk, "SequenceNumber")) change->sequence_number = dyna_node_str(walk.value);
        if (change->sequence_number.ptr && change->time.set &&
            dyna_tape_after_container(body.document, body.at) - walk.at <= TRAILER_WORDS)
            return;
        if (walk.at == start) walk.at = next_member(start, body.document);
    }
}

static inline dyna_code_t take_apart(dyna_node_t record, parts_t *parts) {
    static const dyna_stream_record_t blank;
    dyna_stream_record_t *change = parts->change;
    *change = blank;
    for (walk_t walk = walk_over(record); is_string(walk.at);) {
        const uint64_t *start = walk.at;
        take(&walk, "awsRegion");
        if (take(&walk, "dynamodb")) take_body_apart(walk.value, parts);
        if (take(&walk, "eventID")) change->id = dyna_node_str(walk.value);
        if (take(&walk, "eventName")) change->kind = parts->kind = kind_named(dyna_node_str(walk.value));
        /* Only a remove has an identity to look for. */
        if (change->id.ptr && change->sequence_number.ptr && parts->kind && parts->kind != DYNA_CHANGE_REMOVE)
            break;
        if (take(&walk, "userIdentity")) change->expired = is_time_to_live(walk.value);
        if (walk.at == start) walk.at = next_member(start, record.document);
    }
    if (!change->id.len) change->id = change->sequence_number;
    if (change->kind && change->sequence_number.len) return DYNA_OK;
    return dyna_fail(DYNA_E_BAD_REPLY, "a stream record has no %s",
                     change->kind ? "dynamodb.SequenceNumber" : "known eventName");
}

static inline dyna_code_t read_image(const dyna_change_reader_t *reader, dyna_node_t node,
                                     dyna_arena_t *arena, const dyna_item_t **image) {
    if (!node.at) return DYNA_OK;
    const dyna_record_t *record = reader->entity ? reader->entity->record : &dyna_item_record;
    void *object = dyna_arena_take(arena, reader->collection ? reader->collection->size : record->size);
    if (!object) return DYNA_E_NO_MEMORY;
    *image = object;
    return reader->collection ? dyna_collection_read(reader->collection, node, false, arena, object)
                              : dyna_record_read(record, node, false, arena, object);
}

/* The text of {"S":"text"}; unset for any other value. */
static inline dyna_str_t string_value(const uint64_t *at, const char *strings) {
    return dyna_tape_is_one_text(strings, at, 'S') ? dyna_tape_one_text(strings, at) : dyna_sn(NULL, 0);
}

/* Keys are nearly always one or two strings, which need none of the general reader. */
static inline dyna_code_t read_keys(dyna_node_t node, dyna_arena_t *arena, dyna_item_t *keys) {
    enum { MOST = 2, WORDS = 1 + DYNA_TAPE_ONE_TEXT_WORDS /* a name and its value */ };
    dyna_attribute_t *attributes = dyna_arena_take(arena, MOST * sizeof *attributes);
    if (!attributes) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    for (const uint64_t *at = dyna_node_enter(node, DYNA_NODE_OBJECT).at; at && is_string(at); at += WORDS) {
        dyna_str_t text = string_value(at + 1, node.document->strings);
        if (count == MOST || !text.ptr) return dyna_item_read(node, arena, keys);
        dyna_attribute_t *attribute = memset(&attributes[count++], 0, sizeof *attribute);
        attribute->name = dyna_tape_text(node.document->strings, *at);
        attribute->value.kind = DYNA_VALUE_S;
        attribute->value.as.text = text;
    }
    *keys = dyna_item(attributes, count);
    return DYNA_OK;
}

static inline dyna_code_t read_change(const dyna_change_reader_t *reader, const parts_t *parts,
                                      dyna_node_t before, dyna_node_t after, dyna_arena_t *arena,
                                      dyna_stream_record_t *change) {
    if (change != parts->change) *change = *parts->change;
    change->kind = parts->kind;
    change->before = change->after = NULL;
    DYNA_TRY(read_keys(parts->keys, arena, &change->keys));
    DYNA_TRY(read_image(reader, before, arena, &change->before));
    return read_image(reader, after, arena, &change->after);
}

__attribute__((noinline)) static dyna_code_t read_raw(const parts_t *parts, dyna_arena_t *arena,
                                                      dyna_stream_record_t *change) {
    return read_change(&(dyna_change_reader_t){0}, parts, parts->before, parts->after, arena, change);
}

/* For a few letters, two overlapping words are cheaper than a call. */
static inline bool is_short_text(dyna_str_t text, dyna_str_t wanted) {
    if (text.len != wanted.len) return false;
    if (text.len < 4 || text.len > 8) return dyna_str_equal(text, wanted);
    size_t last = text.len - 4;
    return memcmp(text.ptr, wanted.ptr, 4) == 0 && memcmp(text.ptr + last, wanted.ptr + last, 4) == 0;
}

/* Which of the reader's entities the image is, from 1; 0 for none. */
static uint32_t entity_of(const dyna_change_reader_t *reader, dyna_node_t image) {
    if (!image.at) return 0;
    if (reader->collection) return dyna_collection_kind(reader->collection, image);
    const dyna_entity_t *entity = reader->entity;
    if (!entity->discriminator.ptr) return 1;
    const char *strings = image.document->strings;
    for (const uint64_t *at = image.at + 1; is_string(at); at = next_member(at, image.document))
        if (is_short_text(dyna_tape_text(strings, *at), entity->discriminator_attribute))
            return is_short_text(string_value(at + 1, strings), entity->discriminator);
    return 0;
}

__attribute__((noinline)) static dyna_code_t keep_raw(const parts_t *parts, dyna_arena_t *arena,
                                                      dyna_stream_record_t *changes, size_t count) {
    dyna_stream_record_t *raw = dyna_arena_take(arena, sizeof *raw);
    if (!raw) return DYNA_E_NO_MEMORY;
    DYNA_TRY(read_raw(parts, arena, raw));
    for (size_t i = 0; i < count; i++) changes[i].raw = raw;
    return DYNA_OK;
}

static dyna_code_t read_typed(const dyna_change_reader_t *reader, const parts_t *parts, dyna_arena_t *arena,
                              dyna_change_list_t *list) {
    if (!parts->before.at && !parts->after.at)
        return dyna_fail(DYNA_E_MAPPING,
                         "a stream record has no image: the stream's view must be NEW_AND_OLD_IMAGES");
    uint32_t was = entity_of(reader, parts->before);
    uint32_t is = entity_of(reader, parts->after);
    if (!was && !is) return DYNA_OK;

    const dyna_node_t none = {0};
    dyna_stream_record_t *changes = list->items + list->count;
    size_t count = 0;
    if (was == is || !parts->before.at || !parts->after.at) {
        DYNA_TRY(read_change(reader, parts, parts->before, parts->after, arena, &changes[count++]));
    } else {
        if (was) DYNA_TRY(read_change(reader, parts, parts->before, none, arena, &changes[count++]));
        if (is) DYNA_TRY(read_change(reader, parts, none, parts->after, arena, &changes[count++]));
        for (size_t i = 0; i < count; i++)
            changes[i].kind = changes[i].before ? DYNA_CHANGE_REMOVE : DYNA_CHANGE_INSERT;
    }
    if (reader->opts->keep_raw) DYNA_TRY(keep_raw(parts, arena, changes, count));
    list->count += count;
    return DYNA_OK;
}

/* The last error says how the record does not fit. */
DYNA_COLD static dyna_code_t offer_to_skip(const dyna_change_reader_t *reader, const parts_t *parts,
                                           dyna_arena_t *arena) {
    dyna_fault_t fault;
    dyna_str_t sequence = parts->change->sequence_number;
    dyna_fault_set(&fault, DYNA_E_MAPPING, "stream record %.40s: %s", sequence.ptr,
                   dyna_last_error()->message);
    const dyna_stream_opts_t *opts = reader->opts;
    if (opts->on_mismatch) {
        dyna_stream_record_t raw;
        DYNA_TRY(read_raw(parts, arena, &raw));
        if (opts->on_mismatch(&fault.error, &raw, reader->shard_id, opts->hook_ctx)) return DYNA_OK;
    }
    return dyna_fail(DYNA_E_MAPPING, "%s", fault.message);
}

static dyna_code_t read_record(const dyna_change_reader_t *reader, const parts_t *parts, dyna_arena_t *arena,
                               dyna_change_list_t *list) {
    if (!reader->collection && !reader->entity) {
        DYNA_TRY(read_raw(parts, arena, &list->items[list->count]));
        list->count++;
        return DYNA_OK;
    }
    dyna_code_t code = read_typed(reader, parts, arena, list);
    if (code != DYNA_E_MAPPING) return code;
    DYNA_TRY(offer_to_skip(reader, parts, arena));
    list->mismatches++;
    return DYNA_OK;
}

__attribute__((flatten)) dyna_code_t dyna_changes_read(const dyna_change_reader_t *reader,
                                                       dyna_node_t records, dyna_arena_t *arena,
                                                       dyna_change_list_t *list) {
    size_t most = dyna_node_count(records) * (reader->collection ? 2 : 1);
    *list = (dyna_change_list_t){.items = dyna_arena_take(arena, most * sizeof *list->items)};
    if (!list->items) return DYNA_E_NO_MEMORY;
    DYNA_EACH_ELEMENT (record, records) {
        parts_t parts = {.change = &list->items[list->count]};
        DYNA_TRY(take_apart(record, &parts));
        bool too_old = reader->not_before_ms && parts.change->time.set &&
                       dyna_timestamp_to_unix_ms(parts.change->time) < reader->not_before_ms;
        if (too_old && !list->records) continue;
        if (reader->skips_groups &&
            dyna_is_group_record(parts.keys, parts.after.at ? parts.after : parts.before))
            list->group_records++;
        else
            DYNA_TRY(read_record(reader, &parts, arena, list));
        list->last_time = parts.change->time;
        list->records++;
        list->last_sequence = parts.change->sequence_number;
    }
    return DYNA_OK;
}

dyna_code_t dyna_changes_decode(const dyna_entity_t *entity, const dyna_collection_t *collection,
                                dyna_str_t event, const dyna_stream_opts_t *opts, dyna_arena_t *arena,
                                void *changes) {
    static const dyna_stream_opts_t defaults;
    dyna_changes_t *page = changes;
    *page = (dyna_changes_t){.memory = arena, .last = true};
    dyna_node_t root;
    DYNA_TRY(dyna_json_parse_once(event, arena, &root));
    /* EventBridge Pipes gives the array alone. */
    dyna_node_t records = dyna_node_kind(root) == DYNA_NODE_ARRAY ? root : dyna_node_get(root, "Records");
    if (dyna_node_kind(records) != DYNA_NODE_ARRAY)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the event has no Records");

    dyna_change_list_t list;
    dyna_code_t code = dyna_changes_read(
        &(dyna_change_reader_t){.collection = collection, .entity = entity, .opts = opts ? opts : &defaults},
        records, arena, &list);
    page->items = list.items;
    page->count = list.count;
    return code == DYNA_E_BAD_REPLY
               ? dyna_fail(DYNA_E_INVALID_ARGUMENT, "the event is not of a DynamoDB stream: %s",
                           dyna_last_error()->message)
               : code;
}

dyna_code_t dyna_changes_from_lambda(dyna_str_t event, const dyna_stream_opts_t *opts, dyna_arena_t *arena,
                                     dyna_changes_t *changes) {
    return dyna_changes_decode(NULL, NULL, event, opts, arena, changes);
}
