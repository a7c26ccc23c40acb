/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* The protocol includes this header of C's, which a kernel lacks. */
#include <linux/types.h>
