# A project that knows nothing of mtlc, to build with CC=mtlc-cc.
words: main.o words.o
	$(CC) $^ -o $@

main.o words.o: words.h

check: words
	./words "a b" | grep "2 words, checksum 227"

clean:
	rm -f words *.o
