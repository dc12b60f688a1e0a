/** Tags, refusals, and the plain records that the configuration file describes. */
@NullMarked
package io.olc.model;

import org.jspecify.annotations.NullMarked;
