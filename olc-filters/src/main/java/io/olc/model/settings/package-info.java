/** The plain records that the file describes. */
@NullMarked
package io.olc.model.settings;

import org.jspecify.annotations.NullMarked;
