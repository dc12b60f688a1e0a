package io.olc.bench.scale;

import io.olc.bench.rig.Backend;
import io.olc.model.Digests;

/** A configuration and those who call under it. A user has one key, and a key one tenant. */
record Company(int tenants, int keys, int rules, int users) {
    static final Company SMALLEST = new Company(1, 1, 1, 1);

    /** The first rule's quotas. Its rate's counters drain, and are dropped. */
    static final int LASTING_COUNTERS_PER_USER = 2;

    static final String KEY_START = "olc-bench-0123456789abcdef0123456789abcdef-";
    private static final String[] DIVISIONS = {"search", "ads", "mail", "maps", "labs"};

    String yaml(Backend backend) {
        var yaml = new StringBuilder("""
                trusted-proxies: [127.0.0.1]
                pools: {main: {endpoints: ['%s'], models: [%s]}}
                tags: {user: {header: X-User-Id}}
                tenants:
                """.formatted(backend.url(), backend.model()));
        for (int tenant = 0; tenant < tenants; tenant++) {
            yaml.append("  %s:\n    keys:\n".formatted(tenant(tenant)));
            for (int key = tenant; key < keys; key += tenants) {
                yaml.append("      - {id: key-%d, sha256: %s}\n".formatted(key, Digests.sha256Hex(KEY_START + key)));
            }
        }
        yaml.append("""
                rules:
                  - name: users
                    per: [user]
                    limits:
                      - {requests: 1M, every: 1s}
                      - {requests: 1000M, reset: month}
                      - {tokens: 100000M, reset: month}
                """);
        for (int rule = 1; rule < rules; rule++) {
            yaml.append("  - name: rule-%d\n    match: {%s}\n    limits: [%s]\n"
                    .formatted(rule, match(rule, backend.model()), limit(rule)));
        }
        return yaml.toString();
    }

    private String tenant(int number) {
        return "%s-%03d-prod".formatted(DIVISIONS[number % tenants % DIVISIONS.length], number % tenants);
    }

    /** Of 20 rules, 7 name one value, 2 a list, 4 a glob, 3 a range, 2 a regex and 2 have a {@code not}. */
    private String match(int rule, String model) {
        String tenant = tenant(rule);
        return switch (rule % 20) {
            case 0, 1, 2 -> "tenant: " + tenant;
            case 3, 4 -> "model: %s, tenant: %s".formatted(model, tenant);
            case 5, 6 -> "key: key-" + rule * 7 % keys;
            case 7, 8 ->
                "tenant: [%s, %s], path: [/v1/chat/completions, /v1/completions]".formatted(tenant, tenant(rule + 10));
            case 9 -> "tenant: '%s', model: '%s*'".formatted(tenant.replace("prod", "*"), model.substring(0, 2));
            case 10 -> "model: 'tuned-%d-*'".formatted(rule);
            case 11 -> "user: '*@partner-%d.example'".formatted(rule);
            case 12 -> "user: 'user-%d*'".formatted(rule + 1000);
            case 13, 14 -> "ip: 10.%d.%d.0/24".formatted(rule % 4, rule / 4 % 256);
            case 15 -> "ip: [10.%d.%d.0/22, '2001:db8:%x::/48']".formatted(rule % 4, rule / 20 % 64 * 4, rule);
            case 16 -> "tenant: {regex: '[a-z]+-%03d-(prod|dev)'}".formatted(rule);
            case 17 -> "user: {regex: 'svc-%d-(etl|eval)-[0-9]+'}".formatted(rule);
            case 18 -> "tenant: %s, ip: {not: [10.0.0.0/8, 192.168.0.0/16]}".formatted(tenant);
            default -> "tenant: {not: [%s, 'labs-*']}, model: large-%d".formatted(tenant, rule);
        };
    }

    private static String limit(int rule) {
        return switch (rule % 3) {
            case 0 -> "{requests: 1M, every: 1s}";
            case 1 -> "{concurrency: 10k}";
            default -> "{tokens: 100000M, reset: month}";
        };
    }
}
