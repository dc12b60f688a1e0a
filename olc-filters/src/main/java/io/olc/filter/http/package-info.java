/** What the gateway does with any client's connection, path, headers and body. */
@NullMarked
package io.olc.filter.http;

import org.jspecify.annotations.NullMarked;
