/** A call's way through the gateway: match, admission, flow, statistics, then routing. {@link io.olc.filter.CallOwner} begins and ends it. */
@NullMarked
package io.olc.filter;

import org.jspecify.annotations.NullMarked;
