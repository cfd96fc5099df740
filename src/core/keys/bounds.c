/* The neighbours of a key's text. BETWEEN includes both its ends, so a strict end moves to one of these. */
#include "core/keys/text.h"
#include "core/utf8.h"

#include <assert.h>

static void push(dyna_key_text_t *text, uint32_t character) {
    text->len += dyna_utf8_write(text->text + text->len, character);
}

static uint32_t pop(dyna_key_text_t *text) {
    assert(text->len > 0);
    size_t end = text->len--;
    while (text->len && (text->text[text->len] & 0xc0) == 0x80) text->len--;
    uint32_t character = 0;
    dyna_utf8_read(&character, text->text + text->len, end - text->len);
    return character;
}

/* The greatest character of at most `room` bytes, which is not 0. */
static uint32_t greatest(size_t room) {
    static const uint32_t by_size[] = {0x7f, 0x7ff, 0xffff};
    return room < 4 ? by_size[room - 1] : DYNA_LAST_CHARACTER;
}

void dyna_key_text_close(dyna_key_text_t *text, size_t limit) {
    if (text->len < limit) push(text, greatest(limit - text->len));
}

bool dyna_key_text_after(dyna_key_text_t *text, size_t limit) {
    if (text->len < limit) {
        push(text, ' '); /* no value holds a smaller character */
        return true;
    }
    /* Nothing extends a key of the greatest length, so the next one differs in a character. */
    while (text->len) {
        uint32_t last = pop(text);
        if (last >= greatest(limit - text->len)) continue;
        push(text, last + 1 == DYNA_FIRST_SURROGATE ? DYNA_LAST_SURROGATE + 1 : last + 1);
        return true;
    }
    return false;
}

bool dyna_key_text_before(dyna_key_text_t *text, size_t limit) {
    uint32_t last = pop(text);
    if (last == ' ') return text->len > 0;
    push(text, last - 1 == DYNA_LAST_SURROGATE ? DYNA_FIRST_SURROGATE - 1 : last - 1);
    dyna_key_text_close(text, limit);
    return true;
}

bool dyna_key_digits_step(char *text, const dyna_key_part_t *part, bool up) {
    const char *digits = part->field->type->kind == DYNA_TYPE_UUID ? "0123456789abcdef" : "0123456789";
    size_t base = strlen(digits);
    for (size_t i = part->width; i-- > 0;) {
        const char *digit = strchr(digits, text[i]);
        if (!digit) continue;
        size_t value = (size_t)(digit - digits);
        text[i] = digits[(up ? value + 1 : value + base - 1) % base];
        if (value != (up ? base - 1 : 0)) return true;
    }
    if (part->format != DYNA_KEY_SIGNED || text[0] != (up ? 'N' : 'P')) return false;
    text[0] = up ? 'P' : 'N';
    return true;
}
