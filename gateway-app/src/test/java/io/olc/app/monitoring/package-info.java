/** Holds the alerts and the dashboard to a real Prometheus. */
@NullMarked
package io.olc.app.monitoring;

import org.jspecify.annotations.NullMarked;
