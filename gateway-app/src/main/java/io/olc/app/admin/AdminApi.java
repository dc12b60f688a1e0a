package io.olc.app.admin;

import org.springframework.context.annotation.Import;

/** The beans that serve the admin API. */
@Import({SessionRoutes.class})
public final class AdminApi {}
