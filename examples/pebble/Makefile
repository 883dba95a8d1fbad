# Set PKG_CONFIG_PATH to PREFIX/lib/pkgconfig if mtlc is not installed in a standard place.
CFLAGS = -O2 -Wall -Wextra
MTLC := $(shell pkg-config --cflags --libs mtlc)

all: pebble frontend-pebble.so

pebble: main.c pebble.c pebble.h
	$(CC) $(CFLAGS) main.c pebble.c -o $@ $(MTLC)

frontend-pebble.so: frontend_pebble.c pebble.c pebble.h
	$(CC) $(CFLAGS) -shared -fPIC -fvisibility=hidden frontend_pebble.c pebble.c -o $@ $(MTLC)
