/** Figures and tables for reports. */
@NullMarked
package io.olc.bench.report;

import org.jspecify.annotations.NullMarked;
