/* Gives the parser seeded variations of the requests on its standard input. What follows each is
 * poisoned, so that ASan sees any read past its end. Prints how many were accepted. */
#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>

#include "broker_messages.h"

enum { ROUNDS = 40000 };

static void vary(pynq_ecc_request* request) {
  uint32_t* const word = &request->words[rand() % (rand() % 4 ? 8 : 300)];
  const int kind = rand() % 6;
  if (kind == 0) *word ^= 1u << rand() % 32;
  if (kind == 1) *word += (uint32_t)(rand() % 9 - 4) << 16 * (rand() % 2);
  if (kind == 2) *word = (uint32_t)rand() << 1;
  if (kind == 3) *word = (uint32_t)rand() % 1100;
  if (kind == 4) request->bytes += (size_t)(rand() % 17 - 8);
  if (kind == 5) request->bytes = (size_t)rand() % (sizeof request->words + 9);
}

/* Follow a command as the broker does, into a buffer of the core's size. */
static void follow(const pynq_ecc_command* command) {
  uint32_t buffer[PYNQ_ECC_BUFFER_WORDS] = {0};
  const uint32_t* word = command->words;
  for (unsigned i = 0; i < command->run_count; i++) {
    const unsigned at = pynq_ecc_run_start(command->runs[i]);
    assert(at >= PYNQ_ECC_REQUEST_BEGIN);
    for (unsigned j = 0; j < pynq_ecc_run_length(command->runs[i]); j++) buffer[at + j] = *word++;
  }
  assert(buffer[PYNQ_ECC_AT_COMMAND] == command->command);
  assert(buffer[PYNQ_ECC_AT_TAG] == command->tag);
  assert(PYNQ_ECC_RESPONSE_WORDS + command->long_result_words <= PYNQ_ECC_BROKER_MOST_ANSWER_WORDS);
  for (unsigned i = 0; command->page && i <= PYNQ_ECC_PROGRAM_PAGE_WORDS; i++) {
    assert(command->page[i] == buffer[PYNQ_ECC_PROGRAM_PAGE_NUMBER_AT + i]);
  }
  assert(!command->page || command->page[0] < PYNQ_ECC_PROGRAM_PAGES);
}

int main(void) {
  static pynq_ecc_request seed, request;
  unsigned accepted = 0;
  for (uint32_t bytes; fread(&bytes, sizeof bytes, 1, stdin) == 1;) {
    seed.bytes = fread(seed.words, 1, bytes, stdin);
    for (unsigned round = 0; round < ROUNDS; round++) {
      request = seed;
      for (int changes = rand() % 3; changes >= 0; changes--) vary(&request);
      const size_t used = request.bytes < sizeof seed.words ? request.bytes : sizeof seed.words;
      ASAN_POISON_MEMORY_REGION((char*)request.words + used, sizeof request.words - used);
      pynq_ecc_command command;
      if (pynq_ecc_parse_request(&request, &command) == NULL) {
        follow(&command);
        accepted++;
      }
      ASAN_UNPOISON_MEMORY_REGION(&request, sizeof request);
    }
  }
  printf("%u\n", accepted);
}
