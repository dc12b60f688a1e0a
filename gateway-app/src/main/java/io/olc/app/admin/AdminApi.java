package io.olc.app.admin;

import io.olc.decision.Explainer;
import io.olc.filter.SampleReader;
import org.springframework.context.annotation.Import;

/** The beans that serve the admin API. */
@Import({
    SessionRoutes.class,
    Explainer.class,
    SampleReader.class,
    ExplainRoutes.class,
    UsageRoutes.class,
    GrantRoutes.class,
    KeyDesk.class,
    KeyRoutes.class,
    DrainRoutes.class
})
public final class AdminApi {}
