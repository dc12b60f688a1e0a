/** The tenants that the status page can find, and their limits. */
@NullMarked
package io.olc.app.status.tenant;

import org.jspecify.annotations.NullMarked;
