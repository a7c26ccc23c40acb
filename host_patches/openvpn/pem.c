#include "pem.h"

#include <errno.h>
#include <mbedtls/base64.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BEGIN "-----BEGIN "
#define END "-----END "
#define DASHES "-----"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static const char DAMAGED[] = "a PEM block in it is damaged or cut short: save it again";

typedef struct {
  FILE* file;
  char* line;
  size_t capacity;
} reader;

static bool starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* White space at the end is dropped. */
static bool next_line(reader* in) {
  if (in->line != NULL) explicit_bzero(in->line, in->capacity); /* `cert` may hold the key too */
  ssize_t length = getline(&in->line, &in->capacity, in->file);
  if (length < 0) return false;
  while (length > 0 && (unsigned char)in->line[length - 1] <= ' ') in->line[--length] = '\0';
  return true;
}

/* Return the next block's label with its dashes, for the caller to free. */
static char* next_label(reader* in) {
  for (bool is_first = true; next_line(in); is_first = false) {
    const char* line = in->line;
    if (is_first && starts_with(line, BYTE_ORDER_MARK)) line += strlen(BYTE_ORDER_MARK);
    if (starts_with(line, BEGIN) && strcmp(line + strlen(line) - strlen(DASHES), DASHES) == 0) {
      return strdup(line + strlen(BEGIN));
    }
  }
  return NULL;
}

static pem_kind kind_of(const char* label) {
  if (strcmp(label, "CERTIFICATE" DASHES) == 0) return PEM_CERTIFICATE;
  if (strcmp(label, "X509 CERTIFICATE" DASHES) == 0) return PEM_CERTIFICATE;
  if (strcmp(label, "TRUSTED CERTIFICATE" DASHES) == 0) return PEM_TRUSTED_CERTIFICATE;
  return strcmp(label, "X509 CRL" DASHES) == 0 ? PEM_CRL : PEM_OTHER;
}

/* Read up to the block's END, and write its Base64 to `body` unless that is NULL. */
static bool read_body(reader* in, const char* label, FILE* body) {
  for (bool is_first = true; next_line(in); is_first = false) {
    if (starts_with(in->line, END)) return strcmp(in->line + strlen(END), label) == 0;
    if (body == NULL) continue;
    if (in->line[0] == '\0' && !is_first)
      return false; /* OpenSSL takes it for the end of headers */
    for (const char* each = in->line; *each != '\0'; each++) {
      if (*each != ' ' && *each != '\t') putc_unlocked(*each, body);
    }
  }
  return false;
}

static const char* read_block(reader* in, const char* label, pem_visitor* visit, void* context) {
  const pem_kind kind = kind_of(label);
  if (kind == PEM_OTHER) return read_body(in, label, NULL) ? NULL : DAMAGED;
  char* text = NULL;
  size_t length = 0, size;
  FILE* const body = open_memstream(&text, &length);
  if (body == NULL) return strerror(errno);
  const bool is_whole = read_body(in, label, body) && !ferror(body);
  uint8_t* const data = fclose(body) == 0 && is_whole ? malloc(length + 1) : NULL;
  const char* error = DAMAGED;
  if (data && length % 4 == 0 &&
      mbedtls_base64_decode(data, length, &size, (const uint8_t*)text, length) == 0) {
    error = visit(context, kind, (der){data, size});
  }
  free(data);
  free(text);
  return error;
}

const char* pem_read(const char* source, bool is_inline, pem_visitor* visit, void* context) {
  reader in = {.file =
                   is_inline ? fmemopen((char*)source, strlen(source), "r") : fopen(source, "re")};
  if (in.file == NULL) return strerror(errno);
  char buffer[BUFSIZ];
  setvbuf(in.file, buffer, _IOFBF, sizeof buffer);
  const char* error = NULL;
  for (char* label; !error && (label = next_label(&in)) != NULL; free(label)) {
    error = read_block(&in, label, visit, context);
  }
  if (!error && !feof(in.file)) error = strerror(errno); /* a CRL must not be lost unnoticed */
  fclose(in.file);
  explicit_bzero(buffer, sizeof buffer);
  free(in.line);
  return error;
}
