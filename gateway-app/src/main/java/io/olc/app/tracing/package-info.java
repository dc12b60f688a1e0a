/** A span for each call, sent over OTLP. Only {@link io.olc.app.tracing.OtelProperties} is loaded while tracing is off. */
@NullMarked
package io.olc.app.tracing;

import org.jspecify.annotations.NullMarked;
