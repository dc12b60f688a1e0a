package io.olc.app.admin;

import io.olc.filter.Explainer;
import org.springframework.context.annotation.Import;

/** The beans that serve the admin API. */
@Import({SessionRoutes.class, Explainer.class, ExplainRoutes.class, UsageRoutes.class, GrantRoutes.class})
public final class AdminApi {}
