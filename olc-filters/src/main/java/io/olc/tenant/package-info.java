/** Turns credentials into tenants. */
@NullMarked
package io.olc.tenant;

import org.jspecify.annotations.NullMarked;
