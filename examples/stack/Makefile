CFLAGS = -O3 -Wall

stack: main.o assemble.o execute.o stack.o
	$(CC) $(CFLAGS) -o $@ $^

%.o: %.c machine.h
	$(CC) $(CFLAGS) -c $<

clean:
	rm -f stack *.o

.PHONY: clean
