/* What tape.h and the shim assume of simdjson, and a compiler cannot check. */
#include "codec/arena_test.h"
#include "codec/json/reader.h"

#include <dynaloop/transport.h>
#include <sys/mman.h>
#include <unistd.h>

static dyna_parsed_t parse(const char *text, char *strings) {
    dyna_parsed_t parsed = dyna_shim_parse(dyna_shim_of_thread(), dyna_s(text), false, strings);
    REQUIRE(parsed.tape);
    return parsed;
}

TEST(words_lie_as_described) {
    char strings[512];
    dyna_parsed_t parsed = parse("[{\"S\":\"text\"},-1,18446744073709551615,0.5,true,false,null]", strings);
    const uint64_t *array = parsed.tape + 1, *object = array + 1;
    struct dyna_json_document document = {parsed.tape, strings};
    REQUIRE(dyna_tape_is(array, DYNA_NODE_ARRAY) &&
            (*array >> DYNA_TAPE_COUNT_SHIFT & DYNA_TAPE_MAX_COUNT) == 7);
    REQUIRE(dyna_tape_is_one_text(strings, object, 'S') && !dyna_tape_is_one_text(strings, object, 'N'));
    REQUIRE(strcmp(dyna_tape_one_text(strings, object).ptr, "text") == 0);
    REQUIRE(parsed.string_bytes == 2 * sizeof(uint32_t) + sizeof "S" + sizeof "text");

    const uint64_t *at = dyna_tape_after_container(&document, object);
    REQUIRE(at == object + DYNA_TAPE_ONE_TEXT_WORDS && dyna_tape_is(at - 1, DYNA_NODE_OBJECT_END));
    REQUIRE(dyna_tape_is(at, DYNA_NODE_INT) && at[1] == UINT64_MAX);
    REQUIRE(dyna_tape_is(at + 2, DYNA_NODE_UINT) && at[3] == UINT64_MAX);
    REQUIRE(dyna_tape_is(at + 4, DYNA_NODE_DOUBLE) && at[5] == UINT64_C(0x3fe0000000000000));
    REQUIRE(dyna_tape_is(at + 6, DYNA_NODE_TRUE) && dyna_tape_is(at + 7, DYNA_NODE_FALSE));
    REQUIRE(dyna_tape_is(at + 8, DYNA_NODE_NULL) && dyna_tape_is(at + 9, DYNA_NODE_ARRAY_END));
    REQUIRE(dyna_tape_after_container(&document, array) == at + 10);
}

/* simdjson is not built with the sanitizers, so a marked area shows whether it writes past the room. */
ARENA_TEST(the_worst_texts_stay_inside_the_room_for_strings) {
    enum { MARKED = 4096, MARK = 0x5a };
    for (size_t count = 0; count < 300; count++) {
        for (int verbatim = 0; verbatim < 2; verbatim++) {
            dyna_str_t text =
                dyna_arena_printf(arena, "[%s]", nested(count, verbatim ? "1," : "\"\",", "\"\"", ""));
            size_t room = verbatim ? dyna_shim_verbatim_room(text.len) : dyna_shim_string_room(text.len);
            char *strings = memset(dyna_arena_alloc(arena, 1, room + MARKED), MARK, room + MARKED);
            dyna_parsed_t parsed = verbatim
                                       ? dyna_shim_parse_verbatim(dyna_shim_of_thread(), text, 8, strings)
                                       : parse(text.ptr, strings);
            REQUIRE(parsed.tape && parsed.string_bytes + sizeof(uint64_t) <= room);
            for (size_t i = 0; i < MARKED; i++) REQUIRE(strings[room + i] == MARK);
        }
    }
}

/* The page after the padding cannot be read, so a parser that looks further crashes the test. */
TEST(a_padded_text_is_read_no_further_than_its_padding) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED && mprotect(memory + page, page, PROT_NONE) == 0);
    for (size_t len = 2; len < 300; len++) {
        char strings[1024];
        char *text = memset(memory + page - DYNA_REPLY_PADDING - len, 'x', len);
        text[0] = text[len - 1] = '"';
        REQUIRE(dyna_shim_parse(dyna_shim_of_thread(), dyna_sn(text, len), true, strings).tape);
    }
    munmap(memory, 2 * page);
}
