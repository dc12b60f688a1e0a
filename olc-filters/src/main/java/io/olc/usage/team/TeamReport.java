package io.olc.usage.team;

import io.olc.usage.Amounts;
import io.olc.usage.Ledger;
import io.olc.usage.Total;
import io.olc.usage.UsageTotals;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/** One tenant's usage as JSON. Most of it is written once, so that answering with it is little more than a copy. */
public final class TeamReport {
    private static final int REFUSALS_SHOWN = 20;
    private static final Amounts NOTHING = new Amounts(0, 0, 0, 0, 0, 0, 0, 0, 0);
    private static final Comparator<Amounts> LARGEST_FIRST = Comparator.comparingLong(Amounts::spend)
            .thenComparingLong(amounts -> amounts.inputTokens() + amounts.outputTokens())
            .thenComparingLong(amounts -> amounts.requests() + amounts.refused())
            .reversed();
    private static final JsonMapper JSON = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();

    /** @param hours of yesterday and today */
    record Found(
            String tenant,
            ZonedDateTime now,
            LocalDate from,
            UsageTotals.Export bill,
            UsageTotals.Export hours,
            UsageTotals.Export names,
            List<TeamRefusal> refusals) {}

    private final ObjectNode forAll = JSON.createObjectNode();
    private final RawValue keys;
    private final RawValue tags;
    private final Map<List<String>, ObjectNode> tagRows = new HashMap<>();
    private final List<TeamRefusal> refusals;
    private final ZoneId zone;
    private int bytes = 2000;

    TeamReport(Found found) {
        zone = found.now.getZone();
        refusals = found.refusals;
        refusals.forEach(refusal -> bytes += refusal.bytes());
        List<Total> bill = found.bill.totals();
        forAll.put("tenant", found.tenant)
                .put("time_zone", zone.getId())
                .put("as_of", text(found.now.withNano(0)))
                .put("from", found.from.toString())
                .put("to", found.now.toLocalDate().toString())
                .put("hours_from", text(found.now.toLocalDate().minusDays(1).atStartOfDay(zone)));
        forAll.putRawValue(
                "total", raw(JSON.valueToTree(bill.stream().map(Total::amounts).reduce(NOTHING, Amounts::plus))));
        forAll.putRawValue("days", raw(days(bill)));
        forAll.putRawValue("hours", raw(hours(found.hours.totals())));
        forAll.putRawValue("models", raw(models(bill)));
        forAll.putRawValue(
                "may_be_short",
                raw(JSON.valueToTree(Stream.of(found.bill, found.hours, found.names)
                        .flatMap(export -> export.shortDays().stream())
                        .distinct()
                        .sorted()
                        .map(LocalDate::toString)
                        .toList())));
        keys = raw(JSON.createArrayNode()
                .addAll(named(found.names.totals(), Ledger.KEY, "key", Ledger.MAX_KEYS, JSON.createObjectNode())));
        tags = raw(tags(found.names.totals()));
    }

    private RawValue raw(JsonNode node) {
        String json = JSON.writeValueAsString(node);
        bytes += 2 * json.length();
        return new RawValue(json);
    }

    private static String text(ZonedDateTime time) {
        return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
    }

    private static ObjectNode with(ObjectNode names, Amounts amounts) {
        return names.setAll(JSON.<ObjectNode>valueToTree(amounts));
    }

    private static <K> Map<K, Amounts> sums(Stream<Total> totals, Function<Total, K> by) {
        return totals.collect(Collectors.toMap(by, Total::amounts, Amounts::plus, LinkedHashMap::new));
    }

    private static <K> List<Map.Entry<K, Amounts>> largestFirst(Map<K, Amounts> sums) {
        return sums.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(LARGEST_FIRST))
                .toList();
    }

    private static ArrayNode days(List<Total> bill) {
        ArrayNode rows = JSON.createArrayNode();
        sums(bill.stream(), Total::day)
                .forEach((day, amounts) -> with(rows.addObject().put("day", day.toString()), amounts));
        return rows;
    }

    private static ArrayNode models(List<Total> bill) {
        ArrayNode rows = JSON.createArrayNode();
        largestFirst(sums(bill.stream(), total -> List.of(total.model(), total.servedModel())))
                .forEach(sum -> with(
                        rows.addObject()
                                .put("model", sum.getKey().get(0))
                                .put("served_model", sum.getKey().get(1)),
                        sum.getValue()));
        return rows;
    }

    private ArrayNode hours(List<Total> totals) {
        ArrayNode rows = JSON.createArrayNode();
        new TreeMap<>(sums(
                        ofKind(totals, Ledger.HOUR),
                        total -> total.day().atStartOfDay(zone).plusHours(Long.parseLong(total.servedModel()))))
                .forEach((hour, amounts) -> with(rows.addObject().put("hour", text(hour)), amounts));
        rest(totals, Ledger.HOUR)
                .reduce(Amounts::plus)
                .ifPresent(amounts -> rows.add(other(JSON.createObjectNode(), "hour", amounts)));
        return rows;
    }

    private ArrayNode tags(List<Total> totals) {
        ArrayNode rows = JSON.createArrayNode();
        List<String> kinds = totals.stream()
                .map(total -> total.model().equals(Ledger.REST) ? total.servedModel() : total.model())
                .filter(kind -> kind.startsWith(Ledger.TAG))
                .distinct()
                .sorted()
                .toList();
        for (String kind : kinds) {
            String tag = kind.substring(Ledger.TAG.length());
            for (ObjectNode row : named(
                    totals,
                    kind,
                    "value",
                    Ledger.MAX_TAG_VALUES,
                    JSON.createObjectNode().put("tag", tag))) {
                rows.add(row);
                if (!row.has("other")) {
                    tagRows.put(List.of(tag, row.get("value").asString()), row);
                    bytes += 1500;
                }
            }
        }
        return rows;
    }

    /** The largest, and then one row for all the rest. */
    private static List<ObjectNode> named(List<Total> totals, String kind, String field, int most, ObjectNode start) {
        List<Map.Entry<String, Amounts>> sums = largestFirst(sums(ofKind(totals, kind), Total::servedModel));
        List<ObjectNode> rows = new ArrayList<>();
        sums.stream()
                .limit(most)
                .forEach(sum -> rows.add(with(start.deepCopy().put(field, sum.getKey()), sum.getValue())));
        Stream.concat(sums.stream().skip(most).map(Map.Entry::getValue), rest(totals, kind))
                .reduce(Amounts::plus)
                .ifPresent(amounts -> rows.add(other(start.deepCopy(), field, amounts)));
        return rows;
    }

    private static ObjectNode other(ObjectNode row, String field, Amounts amounts) {
        return with(row.put(field, Ledger.REST).put("other", true), amounts);
    }

    private static Stream<Total> ofKind(List<Total> totals, String kind) {
        return totals.stream().filter(total -> total.model().equals(kind));
    }

    private static Stream<Amounts> rest(List<Total> totals, String kind) {
        return ofKind(totals, Ledger.REST)
                .filter(total -> total.servedModel().equals(kind))
                .map(Total::amounts);
    }

    /** About what it takes of the heap. */
    int bytes() {
        return bytes;
    }

    /** For a caller that stands for the whole tenant. */
    public byte[] forTeam(@Nullable String currency) {
        ObjectNode body = body("team", currency, refusals.stream());
        body.putRawValue("keys", keys);
        body.putRawValue("tags", tags);
        return JSON.writeValueAsBytes(body);
    }

    /**
     * For one of the tenant's users, who sees nothing that names another.
     *
     * @param ownTags tags and values that are proven to be the user's
     */
    public byte[] forUser(@Nullable String currency, String user, List<List<String>> ownTags) {
        String sender = TeamRefusal.senderOf(user);
        ObjectNode body = body(
                "user",
                currency,
                refusals.stream().filter(refusal -> refusal.sender().equals(sender)));
        body.putArray("keys");
        body.putArray("tags")
                .addAll(ownTags.stream()
                        .map(tagRows::get)
                        .filter(Objects::nonNull)
                        .toList());
        return JSON.writeValueAsBytes(body);
    }

    private ObjectNode body(String view, @Nullable String currency, Stream<TeamRefusal> shown) {
        ObjectNode body = JSON.createObjectNode()
                .put("view", view)
                .put("currency", currency)
                .setAll(forAll);
        ArrayNode rows = body.putArray("refusals");
        shown.limit(REFUSALS_SHOWN)
                .forEach(refusal -> rows.addObject()
                        .put("time", text(Instant.ofEpochMilli(refusal.millis()).atZone(zone)))
                        .put("request_id", refusal.requestId())
                        .put("key", refusal.key())
                        .put("model", refusal.model())
                        .put("code", refusal.code())
                        .put("rule", refusal.rule())
                        .put("message", refusal.message()));
        return body;
    }
}
