/**
 * A call's way through the gateway. {@link io.olc.filter.CallOwner} begins it; {@link io.olc.filter.MatchFilter},
 * {@link io.olc.filter.AdmissionFilter}, {@link io.olc.filter.FlowFilter} and {@link io.olc.filter.StatisticsFilter} are
 * the four stages, ordered in {@link io.olc.filter.Stage}; and {@link io.olc.filter.Settlement} is where every call ends.
 */
@NullMarked
package io.olc.filter;

import org.jspecify.annotations.NullMarked;
