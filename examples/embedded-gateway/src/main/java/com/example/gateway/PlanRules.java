package com.example.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.config.ConfigSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Writes the rules from the plans. The library reads it again and again, and applies any change. */
@Component
class PlanRules implements ConfigSource {
    private static final String RULES = """
            state-dir: %s
            tags:
              customer: {header: X-Customer} # a real application would have authenticated it
            rules:
              - name: plans
                match: {route: chat}
                per: [customer]
                limits:
                  - {tokens: 1000, reset: day, overrides: %s}
              - name: chats # applies where a route says Olc=chats
                limits:
                  - {requests: 600, every: 1m}
              - name: browsing
                match: {route: catalog}
                per: [ip]
                limits:
                  - {requests: 3, every: 1h}
            """;

    private final Plans plans;
    private final String stateDir;

    PlanRules(Plans plans, @Value("${state-dir}") String stateDir) {
        this.plans = plans;
        this.stateDir = stateDir;
    }

    @Override
    public String name() {
        return "plans";
    }

    @Override
    public byte[] read() {
        return RULES.formatted(quoted(stateDir), quoted(plans.dailyTokens())).getBytes(UTF_8);
    }

    /** JSON is YAML, and "$${" is not a placeholder, so a customer's name stays text. */
    private static String quoted(Object value) {
        return JsonMapper.shared().writeValueAsString(value).replace("${", "$${");
    }
}
