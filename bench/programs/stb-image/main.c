/* Encodes a picture as PNG and as JPEG, and decodes both. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { SIDE = 1024, CHANNELS = 3 };
static unsigned char picture[SIDE * SIDE * CHANNELS], encoded[2 * sizeof(picture)];
static int encoded_size;

static void collect(void *context, void *bytes, int size) {
    (void)context;
    memcpy(encoded + encoded_size, bytes, (size_t)size);
    encoded_size += size;
}

static void decode(void) {
    unsigned sum = 0;
    for (int turn = 0; turn < 6; turn++) {
        int width = 0, height = 0, channels = 0;
        unsigned char *pixels =
            stbi_load_from_memory(encoded, encoded_size, &width, &height, &channels, CHANNELS);
        for (size_t i = 0; pixels && i < sizeof(picture); i += 7)
            sum = sum * 31 + pixels[i];
        stbi_image_free(pixels);
    }
    printf("%d bytes, checksum %u\n", encoded_size, sum);
    encoded_size = 0;
}

int main(void) {
    for (unsigned i = 0; i < sizeof(picture); i++) {
        unsigned x = i / CHANNELS % SIDE, y = i / CHANNELS / SIDE;
        picture[i] =
            (unsigned char)((x * y >> (6 + i % CHANNELS)) ^ (x / 16) ^ (i * 2654435761U >> 30));
    }
    stbi_write_png_to_func(collect, NULL, SIDE, SIDE, CHANNELS, picture, 0);
    decode();
    stbi_write_jpg_to_func(collect, NULL, SIDE, SIDE, CHANNELS, picture, 90);
    decode();
    return 0;
}
