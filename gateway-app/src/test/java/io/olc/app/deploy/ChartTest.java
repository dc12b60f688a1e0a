package io.olc.app.deploy;

import static io.olc.app.deploy.Release.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.cli.Olc;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ChartTest {
    private static final String POOL = "pools: {llama: {endpoints: ['http://vllm:8000']}}";
    private static final String ONE_POD = "replicaCount: 1, redis: {bundled: false}";
    private static final String QUOTA = "rules: [{name: budget, limits: [{tokens: 50000000, reset: month}]}]";

    @TempDir
    private Path directory;

    private static String values(String chart, String config) {
        return "{config: {%s, %s}, %s}".formatted(POOL, config, chart);
    }

    private static String read(String path) throws IOException {
        return Files.readString(Helm.REPOSITORY.resolve(path));
    }

    /** Renders the values, and passes the gateway's file to {@code olc check}. */
    private Release checked(String values) throws IOException {
        Release release = Helm.render(values);
        Path file = Files.writeString(directory.resolve("olc.yaml"), release.file());
        StringWriter said = new StringWriter();
        int exit = Olc.commandLine()
                .setOut(new PrintWriter(said))
                .setErr(new PrintWriter(said))
                .execute("check", "--no-secrets", file.toString());
        assertThat(exit).as(said + release.file()).isZero();
        return release;
    }

    private Release linted(String values) throws IOException {
        Helm.Result lint = Helm.lint(values);
        assertThat(lint.exit()).as(lint.out() + lint.err()).isZero();
        return checked(values);
    }

    @Test
    void theManualsValuesGiveTwoReplicasAndADurableRedis() throws IOException {
        Release release = linted(StringUtils.substringBetween(read("docs/kubernetes.md"), "```yaml\n", "```"));

        assertThat(release.get("Deployment/olc", "/spec/replicas").asInt()).isEqualTo(2);
        assertThat(release.get("Deployment/olc", "/spec/strategy/rollingUpdate/maxUnavailable")
                        .asInt())
                .isZero();
        assertThat(release.pod().at("/spec/terminationGracePeriodSeconds").asInt())
                .isEqualTo(10 + 600 + 30);
        assertThat(release.pod().findValues("subPath")).isEmpty();
        assertThat(release.file()).contains("redis://:${OLC_REDIS_PASSWORD}@olc-redis:6379", "listen: 0.0.0.0:9090");
        JsonNode redis = release.get("StatefulSet/olc-redis", "/spec");
        assertThat(redis.findValue("args").valueStream().map(JsonNode::asString))
                .containsSequence("--appendonly", "yes")
                .containsSequence("--maxmemory-policy", "noeviction");
        assertThat(redis.at("/volumeClaimTemplates")).hasSize(1);
        assertThat(redis.findValue("secretKeyRef")).isEqualTo(release.pod().findValue("secretKeyRef"));
        assertThat(redis.at("/template/metadata/labels")).isNotEqualTo(release.get("Service/olc", "/spec/selector"));
        assertThat(release.objects()).containsKeys("Job/olc-redis-password", "PodDisruptionBudget/olc");
        assertThat(release.get("Job/olc-redis-password", "/spec").findValue("args"))
                .containsSequence(
                        yaml("--secret"),
                        release.pod().findValue("secretKeyRef").get("name"));
    }

    @Test
    void everyRenderingIsTheSameAndHoldsNoSecret() {
        String values = values("service: {type: LoadBalancer}", QUOTA);
        Release release = Helm.render(values);

        assertThat(release).isEqualTo(Helm.render(values));
        assertThat(release.objects().keySet()).noneMatch(name -> name.startsWith("Secret/"));
        assertThat(release.get("Service/olc", "/spec/externalTrafficPolicy").asString())
                .isEqualTo("Local");
        assertThat(release.objects().values())
                .flatMap(object -> object.findValuesAsString("image"))
                .hasSize(3)
                .allMatch(image -> image.matches("[a-z]+\\.[a-z]+/.+"));
    }

    @Test
    void idsAreFixedOnlyWhereAPodNeedsThemAndTheClusterAssignsNone() {
        String values = values("replicaCount: 1, persistence: {enabled: true}", QUOTA);
        Release plain = Helm.render(values);
        Helm.Result openShift =
                Helm.run(values, "template", "olc", Helm.CHART, "--api-versions", "security.openshift.io/v1");

        assertThat(plain.pod().at("/spec/securityContext").propertyNames())
                .contains("fsGroup")
                .doesNotContain("runAsUser");
        assertThat(plain.get("StatefulSet/olc-redis", "/spec")
                        .findValue("runAsUser")
                        .asInt())
                .isEqualTo(999);
        assertThat(openShift.out()).contains("runAsNonRoot").doesNotContain("runAsUser", "runAsGroup", "fsGroup");
    }

    @Test
    void everyOptionRenders() throws IOException {
        Release release = linted(values("""
                autoscaling: {enabled: true}, redis: {existingSecret: mine}, secrets: {env: [keys], files: [tls]},
                env: [{name: OLC_LOG_LEVEL, value: debug}], nodeSelector: {pool: cpu}, podAnnotations: {a: b},
                ingress: {enabled: true, host: llm.example, tlsSecret: tls}, dashboard: {enabled: true},
                networkPolicy: {enabled: true, adminFrom: [{podSelector: {}}]},
                serviceMonitor: {enabled: true, labels: {release: metrics}}, prometheusRule: {enabled: true}
                """, """
                drain: 1h2m3s, mode: off, usage-log: off, keys-file: /secrets/tls/keys.yaml,
                tls: {cert: /secrets/tls/tls.crt, key: /secrets/tls/tls.key},
                aliases: {'claude-*': large, 'claude-haiku-*': {split: {small: 1000000}}}
                """));

        assertThat(release.pod().at("/spec/terminationGracePeriodSeconds").asInt())
                .isEqualTo(10 + 3723 + 30);
        assertThat(release.get("Deployment/olc", "/spec").has("replicas")).isFalse();
        assertThat(yaml(release.file()).get("usage-log").asString()).isEqualTo("off");
        assertThat(yaml(release.file()).at("/redis/replicas").asInt()).isEqualTo(6);
        assertThat(release.file()).containsSubsequence("claude-haiku-*", "claude-*");
        assertThat(release.objects())
                .containsKeys(
                        "HorizontalPodAutoscaler/olc", "Ingress/olc", "NetworkPolicy/olc", "NetworkPolicy/olc-redis")
                .doesNotContainKey("Job/olc-redis-password");
        assertThat(release.get("Service/olc-admin", "/metadata/labels").properties())
                .containsAll(release.get("ServiceMonitor/olc", "/spec/selector/matchLabels")
                        .properties());
        assertThat(release.get("PrometheusRule/olc", "/spec")).isEqualTo(yaml(read("config/prometheus/alerts.yaml")));
        assertThat(release.get("ConfigMap/olc-dashboard", "/data/olc-gateway.json")
                        .asString())
                .isEqualToIgnoringNewLines(read("config/grafana/dashboard.json"));
    }

    @ParameterizedTest
    @CsvSource({"prod, prod-olc", "llm.v2, llm-v2-olc", "1234-review, olc-1234-review"})
    void anyReleaseNameGivesNamesThatAServiceMayHave(String given, String name) {
        Release release = Helm.render(given, values("replicaCount: 2", QUOTA));

        assertThat(release.objects()).containsKeys("Service/" + name, "Service/" + name + "-redis");
    }

    @Test
    void withoutRedisOnePodAtATimeKeepsQuotasOnAVolume() throws IOException {
        Release release = checked(values(ONE_POD + ", persistence: {enabled: true}", QUOTA));

        assertThat(release.get("Deployment/olc", "/spec/strategy")).isEqualTo(yaml("type: Recreate"));
        assertThat(release.pod().findValue("claimName").asString()).isEqualTo("olc-state");
        assertThat(release.objects())
                .containsKey("PersistentVolumeClaim/olc-state")
                .doesNotContainKeys("PodDisruptionBudget/olc", "StatefulSet/olc-redis");
    }

    @Test
    void onlyAChangeThatNeedsARestartRollsThePods() throws IOException {
        String external = "redis: {bundled: false}";
        String redis = "redis: {url: 'redis://a'}";
        String keys = "keys-file: /secrets/keys/keys.yaml, ";
        String tenants = "tenants: {search: {keys: ['${KEY}']}}, ";
        Release before = checked(values(external, keys + tenants + redis));

        Release withRule = checked(values(external, keys + tenants + redis + ", " + QUOTA));
        assertThat(withRule.file()).isNotEqualTo(before.file());
        assertThat(withRule.pod()).isEqualTo(before.pod());

        Release scaled = checked(values(external + ", replicaCount: 5", keys + tenants + redis));
        assertThat(yaml(scaled.file()).at("/redis/replicas").asInt()).isEqualTo(5);
        assertThat(scaled.pod()).isEqualTo(before.pod());

        assertThat(checked(values(external, keys + redis)).pod()).isNotEqualTo(before.pod());
        assertThat(checked(values(external, keys + tenants + "redis: {url: 'redis://b'}"))
                        .pod())
                .isNotEqualTo(before.pod());
    }

    @ParameterizedTest(name = "{2}")
    @CsvSource(delimiter = '|', textBlock = """
            redis: {bundled: false}                               | mode: enforce | replicaCount is 2. Without Redis
            ONE_POD, autoscaling: {enabled: true}                 | mode: enforce | autoscaling runs several pods
            ONE_POD, strategy: {rollingUpdate: {maxSurge: 0}}     | mode: enforce | A rolling update runs the new pod
            persistence: {enabled: true}                          | mode: enforce | Pods cannot share the volume
            redis: {persistence: {enabled: false}}                | mode: enforce | The bundled Redis would lose quotas
            ONE_POD         | rules: [{name: a, limits: [{tokens: 1, reset: day}]}]        | keeps a quota in state-dir
            replicaCount: 2 | rules: {name: a, scope: Node, limits: {tokens: 1, reset: day}} | keeps a quota in state-dir
            replicaCount: 2 | redis: {url: "redis://a"} | Set redis.bundled to false
            replicaCount: 2 | state-dir: /tmp           | The chart sets listen, admin.listen and state-dir
            replicaCount: 2 | usage-log: /tmp/usage     | names a file that is lost with the pod
            replicaCount: 2 | drain: "${DRAIN}"         | The grace period is worked out from it
            replicaCont: 3  | mode: enforce             | replicaCont
            """)
    void refusesValuesThatWouldCountWrongly(String chart, String config, String message) {
        Helm.Result result = Helm.template(values(chart.replace("ONE_POD", ONE_POD), config));

        assertThat(result.err()).contains(message);
        assertThat(result.exit()).isEqualTo(1);
    }
}
