/* What OpenSSL calls to load the provider, to ask what it offers, and to unload it.
 *
 * The functions that it borrows need the default provider's context, so it gives that as its own.
 */
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "offers.h"
#include "start.h"

#if OPENSSL_VERSION_MAJOR != 3 && OPENSSL_VERSION_MAJOR != 4
#error "The provider is for OpenSSL 3 and 4, whose default provider's keys are an EC_KEY or an RSA"
#endif

/* One for each of the program's library contexts that loads the provider. */
typedef struct instance {
  OSSL_LIB_CTX* library;
  OSSL_PROVIDER* software;
  bool is_our_copy; /* of OpenSSL: a program may have its own, whose objects ours must not touch */
  struct instance* next;
} instance;

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static instance* instances;
static const OSSL_DISPATCH* software_functions;

static void release(instance* self) {
  if (self->software != NULL) OSSL_PROVIDER_unload(self->software);
  OSSL_LIB_CTX_free(self->library);
  free(self);
}

static void enlist(instance* self) {
  pthread_mutex_lock(&guard);
  if (software_functions == NULL) {
    software_functions = OSSL_PROVIDER_get0_dispatch(self->software);
    pynq_ecc_borrow(self->software);
  }
  self->next = instances;
  instances = self;
  pthread_mutex_unlock(&guard);
}

/* Call it under the guard. */
static instance** link_to(const void* context) {
  instance** link = &instances;
  while (OSSL_PROVIDER_get0_provider_ctx((*link)->software) != context) link = &(*link)->next;
  return link;
}

static void tear_down(void* context) {
  pthread_mutex_lock(&guard);
  instance** const link = link_to(context);
  instance* const self = *link;
  *link = self->next;
  pthread_mutex_unlock(&guard);
  release(self);
}

static bool is_in_our_copy(const void* context) {
  pthread_mutex_lock(&guard);
  const bool is_our_copy = (*link_to(context))->is_our_copy;
  pthread_mutex_unlock(&guard);
  return is_our_copy;
}

static const OSSL_ALGORITHM* query_operation(void* context, int operation, int* no_cache) {
  *no_cache = 0;
  if (operation == OSSL_OP_ENCODER && !is_in_our_copy(context)) return NULL; /* it takes a BIO */
  return pynq_ecc_offers(operation);
}

/* libssl takes a TLS group only from the provider whose keys it would use for it. */
static int get_capabilities(void* context, const char* name, OSSL_CALLBACK* take, void* argument) {
  if (strcasecmp(name, "TLS-GROUP") != 0) return 1;
  return OSSL_FUNC_provider_get_capabilities(pynq_ecc_entry(
      software_functions, OSSL_FUNC_PROVIDER_GET_CAPABILITIES))(context, name, take, argument);
}

static const OSSL_PARAM* gettable_params(void* context) {
  (void)context;
  static const OSSL_PARAM known[] = {
      OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_NAME, NULL, 0),
      OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_VERSION, NULL, 0),
      OSSL_PARAM_int(OSSL_PROV_PARAM_STATUS, NULL),
      OSSL_PARAM_END,
  };
  return known;
}

static int get_params(void* context, OSSL_PARAM params[]) {
  (void)context;
  OSSL_PARAM* const name = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_NAME);
  OSSL_PARAM* const version = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_VERSION);
  OSSL_PARAM* const status = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_STATUS);
  return (name == NULL || OSSL_PARAM_set_utf8_ptr(name, "pynq-ecc")) &&
         (version == NULL || OSSL_PARAM_set_utf8_ptr(version, PYNQ_ECC_RELEASE)) &&
         (status == NULL || OSSL_PARAM_set_int(status, 1));
}

__attribute__((visibility("default"))) int OSSL_provider_init(const OSSL_CORE_HANDLE* handle,
                                                              const OSSL_DISPATCH* core,
                                                              const OSSL_DISPATCH** functions,
                                                              void** context) {
  static const OSSL_DISPATCH ours[] = {
      PYNQ_ECC_OURS(PROVIDER_TEARDOWN, tear_down),
      PYNQ_ECC_OURS(PROVIDER_QUERY_OPERATION, query_operation),
      PYNQ_ECC_OURS(PROVIDER_GET_CAPABILITIES, get_capabilities),
      PYNQ_ECC_OURS(PROVIDER_GETTABLE_PARAMS, gettable_params),
      PYNQ_ECC_OURS(PROVIDER_GET_PARAMS, get_params),
      {0, NULL},
  };
  instance* const self = calloc(1, sizeof *self);
  if (self == NULL) return 0;
  self->is_our_copy =
      OSSL_FUNC_CRYPTO_malloc(pynq_ecc_entry(core, OSSL_FUNC_CRYPTO_MALLOC)) == CRYPTO_malloc;
  /* A child context shares the program's providers, such as the one with the legacy digests. */
  self->library = self->is_our_copy ? OSSL_LIB_CTX_new_child(handle, core) : OSSL_LIB_CTX_new();
  if (self->library != NULL) self->software = OSSL_PROVIDER_load(self->library, "default");
  if (self->software == NULL) {
    release(self);
    return 0;
  }
  enlist(self);
  pynq_ecc_provider(); /* now, before the program changes its root or its user */
  *functions = ours;
  *context = OSSL_PROVIDER_get0_provider_ctx(self->software);
  return 1;
}
