/* Each session's loaded program. The core has one program RAM, so the broker keeps a copy of each
 * and swaps them: no client can run, read or change a page of another's. */
#ifndef PYNQ_ECC_PROGRAMS_H
#define PYNQ_ECC_PROGRAMS_H

#include "broker_messages.h"
#include "reason.h"

typedef struct program program;

/* Put this program, and nothing else, in a prepared core. `*own` is made when first needed. */
bool swap_in(program** own, pynq_ecc_reason* reason);

/* Note the page that a command is about to load into the program that is swapped in. */
void keep_page(program* own, const pynq_ecc_command* load);

/* It may be NULL. */
void free_program(program* own);

#endif
