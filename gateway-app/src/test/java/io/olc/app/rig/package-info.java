/** A gateway in the test's own process, with clients and backends that a test drives byte by byte. */
@NullMarked
package io.olc.app.rig;

import org.jspecify.annotations.NullMarked;
