package io.olc.app.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.olc.app.admin.AdminJson;
import io.olc.app.admin.KeyBodies;
import io.olc.app.admin.KeyBodies.Backup;
import io.olc.app.admin.KeyBodies.Made;
import io.olc.app.admin.KeyBodies.Row;
import io.olc.model.Digests;
import io.olc.tenant.CreatedKey;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonWriteFeature;

@Command(
        name = "key",
        description = {
            "Manages the API keys of a running gateway.",
            "With no command, makes a key for the file: give the key to the caller, and put its hash in the file."
        })
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class KeyCommand implements Runnable {
    private static final int RANDOM_BYTES = 24;
    private static final int MAX_BACKUP_BYTES = 256 << 20;
    private static final String EXPIRES = "A duration such as 30d, a date such as 2030-06-30, or never.";
    private static final String ID = "As olc key list shows it.";
    private static final String REDIS_AWAY = "Redis is away, so this is what one replica last knew.";

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        String key = CreatedKey.randomSecret(RANDOM_BYTES);
        out().printf("key: %s%nsha256: %s%n", key, Digests.sha256Hex(key));
    }

    @Command(
            name = "create",
            sortOptions = false,
            description = "Makes a key that works at once. It is shown only now.")
    void create(
            @Option(
                            names = "--tenant",
                            required = true,
                            paramLabel = "NAME",
                            description = "It must fit a name or glob under tenants.")
                    String tenant,
            @Option(names = "--name", paramLabel = "TEXT", description = "Whose it is, for olc key list.") @Nullable
                    String name,
            @Option(names = "--expires", paramLabel = "WHEN", description = EXPIRES + " Default: never.") @Nullable
                    String expires,
            @Mixin AdminClient admin)
            throws InterruptedException {
        print(admin.post(signed("/api/keys"), new KeyBodies.Create(tenant, expires, name), Made.class));
    }

    @Command(name = "list", sortOptions = false, description = "Lists created keys, with their last use.")
    void list(
            @Option(names = "--tenant", paramLabel = "NAME", description = "Only this tenant's.") @Nullable
                    String tenant,
            @Option(names = "--all", description = "Revoked keys too.") boolean all,
            @Mixin AdminClient admin)
            throws InterruptedException {
        Map<String, String> query = new HashMap<>(Map.of("all", Boolean.toString(all)));
        query.computeIfAbsent("tenant", absent -> tenant);
        List<Row> rows = new ArrayList<>();
        KeyBodies.Listing page;
        do {
            page = admin.get("/api/keys", query, KeyBodies.Listing.class);
            rows.addAll(page.keys());
            query.put("after", requireNonNullElse(page.next(), ""));
        } while (page.next() != null);
        rows.sort(Comparator.comparing(Row::tenant).thenComparing(Row::created));
        TextTable.print(
                List.of("id", "tenant", "state", "created", "expires", "last_used", "name"),
                rows.stream()
                        .map(row -> List.<Object>of(
                                row.id(),
                                row.tenant(),
                                row.state(),
                                time(row.created()),
                                time(row.expires()),
                                time(row.lastUsed()),
                                requireNonNullElse(row.name(), "")))
                        .toList(),
                out());
        warnIf(page.redisAway());
    }

    @Command(name = "revoke", sortOptions = false, description = "Ends a created key for good, on every replica.")
    void revoke(@Parameters(paramLabel = "ID", description = ID) String id, @Mixin AdminClient admin)
            throws InterruptedException {
        Row row = admin.delete(signed(pathOf(id)), Row.class);
        out().printf("Revoked %s of %s.%n", row.id(), TextTable.printable(row.tenant()));
    }

    @Command(
            name = "rotate",
            sortOptions = false,
            description = "Makes a new key for the same tenant, and ends the old one after an overlap.")
    void rotate(
            @Parameters(paramLabel = "ID", description = ID) String id,
            @Option(
                            names = "--overlap",
                            required = true,
                            paramLabel = "DURATION",
                            description = "How long both keys work, such as 24h or 0s.")
                    String overlap,
            @Option(
                            names = "--expires",
                            paramLabel = "WHEN",
                            description = EXPIRES + " Default: as long as the old key was given.")
                    @Nullable
                    String expires,
            @Mixin AdminClient admin)
            throws InterruptedException {
        print(admin.post(signed(pathOf(id) + "/rotate"), new KeyBodies.Rotate(overlap, expires), Made.class));
    }

    @Command(
            name = "export",
            sortOptions = false,
            description = "Prints a backup of created keys' hashes and revocations, as JSON.")
    void export(@Mixin AdminClient admin) throws InterruptedException {
        KeyBodies.Export page = admin.get("/api/keys/export", Map.of(), KeyBodies.Export.class);
        List<CreatedKey> keys = new ArrayList<>(requireNonNull(page.backup().keys()));
        Instant exported = page.backup().exported();
        for (String after = page.next(); after != null; after = page.next()) {
            page = admin.get("/api/keys/export", Map.of("after", after), KeyBodies.Export.class);
            keys.addAll(requireNonNull(page.backup().keys()));
        }
        // In ASCII, since standard output may not be UTF-8.
        out().println(AdminJson.MAPPER
                .writerWithDefaultPrettyPrinter()
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(new Backup(exported, keys)));
        warnIf(page.redisAway());
    }

    @Command(
            name = "import",
            sortOptions = false,
            description = "Adds a backup's keys. It removes none, and undoes no revocation.")
    void restore(
            @Parameters(paramLabel = "FILE", description = "From olc key export.") Path file, @Mixin AdminClient admin)
            throws InterruptedException {
        Backup backup = read(file);
        List<CreatedKey> keys = requireNonNull(backup.keys());
        int changed = 0;
        int stayEnded = 0;
        for (int from = 0; from < keys.size(); from += KeyBodies.MAX_IMPORTED) {
            var part = new Backup(
                    backup.exported(), keys.subList(from, Math.min(from + KeyBodies.MAX_IMPORTED, keys.size())));
            try {
                KeyBodies.Imported imported = admin.post(signed("/api/keys/import"), part, KeyBodies.Imported.class);
                changed += imported.changed();
                stayEnded += imported.stayEnded();
            } catch (CommandException e) {
                throw from == 0
                        ? e
                        : new CommandException(e.getMessage() + " The first " + from
                                + " keys are imported, and importing them again does no harm.");
            }
        }
        out().printf(
                        "Keys in the backup: %d. Added or changed: %d. Revoked or rotated since, and left so: %d.%n",
                        keys.size(), changed, stayEnded);
    }

    private static Backup read(Path file) {
        String notBackup = file + " is not a whole backup from olc key export";
        try (var in = Files.newInputStream(file)) {
            Backup backup = AdminJson.MAPPER.readValue(in.readNBytes(MAX_BACKUP_BYTES), Backup.class);
            if (backup == null || backup.exported() == null || backup.keys() == null) {
                throw new CommandException(notBackup + ".");
            }
            return backup;
        } catch (IOException e) {
            throw new CommandException(
                    "Cannot read " + file + ": " + (Files.exists(file) ? e : "there is no such file."));
        } catch (JacksonException e) {
            int line = e.getLocation() == null ? 0 : e.getLocation().getLineNr();
            throw new CommandException(notBackup + (line > 0 ? "; see line " + line + "." : "."));
        }
    }

    /** Checked here, so that a key given by mistake goes into no URL. */
    private static String pathOf(String id) {
        if (!CreatedKey.isId(id.strip())) {
            throw new CommandException(
                    "Give the id of a created key, as olc key list shows it. A key in the file or in keys-file is changed there.");
        }
        return "/api/keys/" + id.strip();
    }

    private static String signed(String path) {
        return AdminClient.target(path, Map.of("by", System.getProperty("user.name", "")));
    }

    private void print(Made made) {
        out().printf(
                        "id:      %s%nkey:     %s%ntenant:  %s%nexpires: %s%n",
                        made.id(), made.key(), TextTable.printable(made.tenant()), time(made.expires()));
        Row old = made.replaces();
        if (old != null) {
            out().printf("The old key, %s, works until %s.%n", old.id(), time(old.expires()));
        }
    }

    private void warnIf(boolean redisAway) {
        if (redisAway) {
            spec.commandLine().getErr().println(REDIS_AWAY);
        }
    }

    private static String time(@Nullable Instant time) {
        return time == null ? "never" : time.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    private PrintWriter out() {
        return spec.commandLine().getOut();
    }
}
