/** What the page knows of the pools' prefix caches. */
@NullMarked
package io.olc.app.status.cache;

import org.jspecify.annotations.NullMarked;
