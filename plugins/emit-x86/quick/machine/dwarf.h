/* The parts of DWARF's encodings that unwind tables use. */
#ifndef MTLC_QUICK_DWARF_H
#define MTLC_QUICK_DWARF_H

#include "base.h"

enum {
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_ADVANCE4 = 0x04,
    CFA_REMEMBER = 0x0a,
    CFA_RESTORE = 0x0b,
    CFA_DEFINE = 0x0c,
    CFA_DEFINE_REGISTER = 0x0d,
    CFA_DEFINE_OFFSET = 0x0e,
};

enum { DWARF_RBX = 3, DWARF_RBP = 6, DWARF_RSP = 7, DWARF_RETURN_ADDRESS = 16 };

enum {
    POINTER_LEB = 0x01,
    POINTER_RELATIVE = 0x1b, /* four signed bytes, from their own address */
    POINTER_INDIRECT = 0x9b, /* the same, to where the pointer is */
    POINTER_OMITTED = 0xff,
};

#define MAX_LEB_SIZE 10

/* Writes LEB128 and gives its size. */
static inline unsigned leb_write(uint8_t *out, int64_t value, bool is_signed) {
    for (unsigned size = 1;; size++, out++) {
        *out = value & 0x7f;
        value >>= 7;
        if (value == (is_signed && (*out & 0x40) ? -1 : 0))
            return size;
        *out |= 0x80;
    }
}

static inline void leb_add(Buffer *buffer, int64_t value, bool is_signed) {
    uint8_t bytes[MAX_LEB_SIZE];
    buffer_add(buffer, bytes, leb_write(bytes, value, is_signed));
}

#endif
