package io.olc.llm.request;

import io.olc.llm.Splices;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Predicate;

/** Where the watched members of one JSON object are in a request body, so that they can be set or removed in place. */
final class ObjectLayout {
    /** @param next where the next key or the closing brace is */
    private record Member(RequestField field, int key, int valueFrom, int valueTo, int next) {}

    private final List<Member> members = new ArrayList<>(4);
    private final int opening;
    private int closing;
    private int unwatched;

    ObjectLayout(int openingBrace) {
        opening = openingBrace;
    }

    void addUnwatched() {
        unwatched++;
    }

    void add(RequestField field, int key, int valueFrom, int valueTo, int next) {
        members.add(new Member(field, key, valueFrom, valueTo, next));
    }

    void closesAt(int brace) {
        closing = brace;
    }

    /** @param values the JSON that fields are to have, whether or not they are there now; it is used up */
    void edit(byte[] body, Map<RequestField, String> values, Predicate<RequestField> removed, Splices splices) {
        boolean keepsAny = unwatched > 0 || members.stream().anyMatch(member -> !removed.test(member.field));
        // From the end, since members that no kept one follows must take the comma before them along.
        int tail = closing;
        for (int i = members.size() - 1; i >= 0; i--) {
            Member member = members.get(i);
            String value = values.remove(member.field);
            if (value != null) {
                splices.replace(member.valueFrom, member.valueTo, value);
            } else if (removed.test(member.field) && member.next == tail) {
                tail = member.key;
            } else if (removed.test(member.field)) {
                splices.replace(member.key, member.next, "");
            }
        }
        if (tail < closing) {
            while (keepsAny && body[tail] != ',') {
                tail--;
            }
            splices.replace(tail, closing, "");
        }
        if (!values.isEmpty()) {
            splices.replace(opening + 1, opening + 1, members(values) + (keepsAny ? "," : ""));
        }
    }

    static String members(Map<RequestField, String> values) {
        StringJoiner json = new StringJoiner(",");
        values.forEach((field, value) -> json.add('"' + field.key + "\":" + value));
        return json.toString();
    }
}
