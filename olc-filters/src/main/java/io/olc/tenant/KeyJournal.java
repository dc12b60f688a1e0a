package io.olc.tenant;

import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Keeps created keys in {@code state-dir}. An entry is a key or its hash, and then its last use. */
public final class KeyJournal implements KeyStorage, Durable {
    private final CreatedKeys keys;
    private final BooleanSupplier save;
    private volatile List<CreatedKey> adding = List.of();

    /** @param save writes this to the disk now, and says whether that worked */
    public KeyJournal(CreatedKeys keys, BooleanSupplier save) {
        this.keys = keys;
        this.save = save;
    }

    @Override
    public CreatedKeys keys() {
        return keys;
    }

    @Override
    public synchronized void add(List<CreatedKey> changed) throws IOException {
        adding = changed;
        try {
            if (!save.getAsBoolean()) {
                throw new IOException("state-dir cannot be written");
            }
            changed.forEach(keys::merge);
        } finally {
            adding = List.of();
        }
    }

    @Override
    public void readEntry(DataInput in) throws IOException {
        KnownKey known = in.readBoolean() ? keys.merge(CreatedKey.fromJson(in.readUTF())) : keys.withHash(in.readUTF());
        long lastUseMillis = in.readLong();
        if (known != null) {
            known.usedAt(lastUseMillis);
        }
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        writeAdding(out);
        for (KnownKey used : keys.takeUnsavedUses()) {
            write(out, false, used.key().sha256(), used.lastUseMillis());
        }
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        // These come first, since they may move among the others meanwhile.
        writeAdding(out);
        for (KnownKey known : keys.all().toList()) {
            write(out, true, known.key().toJson(), known.lastUseMillis());
        }
    }

    private void writeAdding(DataOutput out) throws IOException {
        for (CreatedKey key : adding) {
            write(out, true, key.toJson(), 0);
        }
    }

    private static void write(DataOutput out, boolean whole, String text, long lastUseMillis) throws IOException {
        out.writeBoolean(whole);
        out.writeUTF(text);
        out.writeLong(lastUseMillis);
    }
}
