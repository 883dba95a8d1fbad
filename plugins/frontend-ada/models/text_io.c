/* Ada.Text_IO's output to the standard files, whose lines have no limit. */
#include "gnat.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libgnat's

typedef struct Stream {
    int number;
    bool line_is_open;
} *File;

static struct Stream output = {.number = 1}, error = {.number = 2};

static void end_line(File file) {
    put_bytes(file->number, "\n", 1);
    file->line_is_open = false;
}

void __gnat_model_close_files(void) {
    if (output.line_is_open)
        end_line(&output);
    if (error.line_is_open)
        end_line(&error);
}

File ada__text_io__standard_output(void) {
    return &output;
}

File ada__text_io__standard_error(void) {
    return &error;
}

File ada__text_io__current_output(void) {
    return &output;
}

File ada__text_io__current_error(void) {
    return &error;
}

File ada__text_io__current_out = &output;

void ada__text_io__put(File file, char item) {
    put_bytes(file->number, &item, 1);
    file->line_is_open = true;
}

void ada__text_io__put__2(char item) {
    ada__text_io__put(&output, item);
}

void ada__text_io__put__3(File file, const char *item, const Bounds *bounds) {
    put_bytes(file->number, item, string_length(bounds));
    file->line_is_open |= string_length(bounds) > 0;
}

void ada__text_io__put__4(const char *item, const Bounds *bounds) {
    ada__text_io__put__3(&output, item, bounds);
}

void ada__text_io__generic_aux__put_item(File file, const char *item, const Bounds *bounds) {
    ada__text_io__put__3(file, item, bounds);
}

void ada__text_io__generic_aux__check_on_one_line(File file, int32_t length) {
    (void)file, (void)length;
}

int32_t ada__text_io__line_length(File file) {
    (void)file;
    return 0;
}

int32_t ada__text_io__line_length__2(void) {
    return 0;
}

int32_t ada__text_io__page_length(File file) {
    (void)file;
    return 0;
}

int32_t ada__text_io__page_length__2(void) {
    return 0;
}

void ada__text_io__new_line(File file, int32_t spacing) {
    for (int32_t i = 0; i < spacing; i++)
        end_line(file);
}

void ada__text_io__new_line__2(int32_t spacing) {
    ada__text_io__new_line(&output, spacing);
}

void ada__text_io__put_line(File file, const char *item, const Bounds *bounds) {
    ada__text_io__put__3(file, item, bounds);
    end_line(file);
}

void ada__text_io__put_line__2(const char *item, const Bounds *bounds) {
    ada__text_io__put_line(&output, item, bounds);
}

Boolean ada__text_io__is_open(File file) {
    return file != NULL;
}

uint8_t ada__text_io__mode(File file) {
    enum { OUT_FILE = 1 };
    (void)file;
    return OUT_FILE;
}

void ada__text_io__flush(File file) {
    (void)file;
}

void ada__text_io__flush__2(void) {}

/* ---- What System.IO and GNAT.IO import from C, renamed to keep clear of the program's names - */

static void put_number(int file, int number) {
    char digits[sizeof("-2147483648")], *end = digits + sizeof(digits), *at = end;
    for (int rest = number; rest || at == end; rest /= 10)
        *--at = (char)('0' + (rest < 0 ? -(rest % 10) : rest % 10));
    if (number < 0)
        *--at = '-';
    put_bytes(file, at, end - at);
}

void __gnat_model_put_char(int item) {
    put_bytes(output.number, &(char){(char)item}, 1);
}

void __gnat_model_put_char_stderr(int item) {
    put_bytes(error.number, &(char){(char)item}, 1);
}

void __gnat_model_put_int(int number) {
    put_number(output.number, number);
}

void __gnat_model_put_int_stderr(int number) {
    put_number(error.number, number);
}

// NOLINTEND(bugprone-reserved-identifier)
