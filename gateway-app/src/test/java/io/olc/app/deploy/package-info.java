/** The image and the Helm chart. */
@NullMarked
package io.olc.app.deploy;

import org.jspecify.annotations.NullMarked;
