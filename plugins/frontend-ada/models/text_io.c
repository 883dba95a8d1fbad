/* Ada.Text_IO's output to the standard files, whose lines have no limit. A file is its number. */
#include "gnat.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libgnat's

typedef const int *File;

static const int output = 1, error = 2;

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
    write(*file, &item, 1);
}

void ada__text_io__put__2(char item) {
    ada__text_io__put(&output, item);
}

void ada__text_io__put__3(File file, String item) {
    write(*file, item.characters, string_length(item));
}

void ada__text_io__put__4(String item) {
    ada__text_io__put__3(&output, item);
}

void ada__text_io__generic_aux__put_item(File file, String item) {
    ada__text_io__put__3(file, item);
}

void ada__text_io__generic_aux__check_on_one_line(File file, int32_t length) {
    (void)file, (void)length;
}

int32_t ada__text_io__line_length(File file) {
    (void)file;
    return 0;
}

void ada__text_io__new_line(File file, int32_t spacing) {
    for (int32_t i = 0; i < spacing; i++)
        ada__text_io__put(file, '\n');
}

void ada__text_io__new_line__2(int32_t spacing) {
    ada__text_io__new_line(&output, spacing);
}

void ada__text_io__put_line(File file, String item) {
    ada__text_io__put__3(file, item);
    ada__text_io__put(file, '\n');
}

void ada__text_io__put_line__2(String item) {
    ada__text_io__put_line(&output, item);
}

void ada__text_io__flush(File file) {
    (void)file;
}

void ada__text_io__flush__2(void) {}

// NOLINTEND(bugprone-reserved-identifier)
