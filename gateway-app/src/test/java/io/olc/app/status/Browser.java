package io.olc.app.status;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.databind.json.JsonMapper;

/** A test's turn at headless Chromium, from the PATH. All tests share one, since it takes seconds to start. */
final class Browser implements AutoCloseable {
    private static final SingletonSupplier<ChromeDriver> SHARED = SingletonSupplier.of(Browser::launch);

    private final ChromeDriver driver = SHARED.obtain();

    private static ChromeDriver launch() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium", "chromium-browser", "google-chrome"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage",
                        "--window-size=1280,1000");
        if ("root".equals(System.getProperty("user.name"))) {
            options.addArguments("--no-sandbox");
        }
        options.setCapability("goog:loggingPrefs", Map.of("browser", "WARNING", "performance", "ALL"));
        ChromeDriver launched = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
        Runtime.getRuntime().addShutdownHook(new Thread(launched::quit));
        return launched;
    }

    private static File onPath(String... names) {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .flatMap(directory -> Stream.of(names).map(name -> Path.of(directory, name)))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("The tests need " + names[0] + " on the PATH."))
                .toFile();
    }

    void open(String url) {
        driver.get(url);
    }

    void type(String selector, CharSequence... keys) {
        driver.findElement(By.cssSelector(selector)).sendKeys(keys);
    }

    /** Sends keys to whatever has the focus, as a keyboard does. */
    void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    void beAPhone() {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 360, "height", 740, "deviceScaleFactor", 1, "mobile", true));
    }

    /** Saves the whole page in target/screenshots, for a person to look at. */
    void photograph(String name) {
        List<String> size =
                strings("return [document.documentElement.scrollWidth, document.documentElement.scrollHeight]");
        Map<String, Object> clip = Map.of(
                "x",
                0,
                "y",
                0,
                "width",
                Integer.valueOf(size.get(0)),
                "height",
                Integer.valueOf(size.get(1)),
                "scale",
                1);
        Object png = driver.executeCdpCommand(
                        "Page.captureScreenshot", Map.of("captureBeyondViewport", true, "clip", clip))
                .get("data");
        try {
            Files.write(
                    Files.createDirectories(Path.of("target/screenshots")).resolve(name + ".png"),
                    Base64.getDecoder().decode(String.valueOf(png)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The text of each visible match, read in one step because the page redraws every second. */
    List<String> texts(String selector) {
        return strings(
                "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.innerText)",
                selector);
    }

    List<String> strings(String script, Object... arguments) {
        return ((List<?>) driver.executeScript(script, arguments))
                .stream().map(String::valueOf).toList();
    }

    /** Warnings and errors since the last time. */
    List<String> complaints() {
        return log("browser").toList();
    }

    /** Every URL asked for over the network since the last time. */
    List<String> requests() {
        return log("performance")
                .map(entry -> JsonMapper.shared()
                        .readTree(entry)
                        .at("/message/params/request/url")
                        .asString(""))
                .filter(url -> url.startsWith("http"))
                .toList();
    }

    private Stream<String> log(String name) {
        return driver.manage().logs().get(name).getAll().stream().map(LogEntry::getMessage);
    }

    /** For what only one test does. */
    ChromeDriver chrome() {
        return driver;
    }

    @Override
    public void close() {
        driver.get("about:blank");
        driver.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        Stream.of("browser", "performance").forEach(driver.manage().logs()::get);
    }
}
