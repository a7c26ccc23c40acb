// Usage: known_loop WORK WAIT. A turn of work() is three instructions. A turn of wait_a_while()
// calls into the C library.

#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) void work(unsigned turns) {
  __asm__ volatile("1: nop\n subs %0, %0, #1\n bne 1b" : "+r"(turns) : : "cc");
}

__attribute__((noinline)) void wait_a_while(unsigned turns) {
  while (turns-- > 0) {
    getpid();
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    return 2;
  }
  work((unsigned)atol(argv[1]));
  wait_a_while((unsigned)atol(argv[2]));
  return 0;
}
