"""RSpec, Minitest, PHPUnit and Bats."""

from .cases import Samples, usual

RSPEC = {
    "spec/shop_spec.rb": """RSpec.describe "shop" do
  before { skip "later" if ENV["CASE"] == "skip" }
  it("first") {}
  it "second" do
    exit!(0) if ENV["CASE"] == "exit"
    expect(ENV["CASE"]).not_to eq("fail")
  end
end
"""
}
MINITEST = {
    "shop_test.rb": """require "minitest/autorun"
class ShopTest < Minitest::Test
  def setup = (skip "later" if ENV["CASE"] == "skip")
  def test_first = pass
  def test_second = refute_equal("fail", ENV["CASE"])
end
"""
}
PHPUNIT = {
    "tests/ShopTest.php": r"""<?php
class ShopTest extends PHPUnit\Framework\TestCase {
  function setUp(): void { if (getenv("CASE") == "skip") $this->markTestSkipped(); }
  function testFirst() { $this->assertTrue(true); }
  function testSecond() {
    if (getenv("CASE") == "exit") exit(0);
    if (getenv("CASE") == "some") $this->markTestIncomplete();
    $this->assertNotEquals("fail", getenv("CASE"));
  }
}
"""
}
BATS = {
    "shop.bats": """setup() { [ "$CASE" != skip ] || skip later; }
@test first { true; }
@test second { [ "$CASE" != fail ]; }
"""
}

SAMPLES: Samples = {
    "rspec": [
        (
            RSPEC,
            usual("plain", "rspec", "-e nothing")
            + usual("documentation", "rspec -fd", None, "pass skip")
            + usual("json", "rspec --format json", "-e nothing", "pass fail skip")
            + usual("colour", "rspec --force-color", None, "pass fail skip")
            + [("pass/to-file", "rspec --out log"), ("none/dry-run", "rspec --dry-run")],
        ),
        ({"spec/shop_spec.rb": "require 'nothing'\n"}, [("fail/load", "rspec")]),
    ],
    "minitest": [(MINITEST, usual("plain", "ruby shop_test.rb", "-n /nothing/", "pass fail skip"))],
    "phpunit": [
        (
            PHPUNIT,
            usual("plain", "phpunit tests", "--filter nothing", "pass fail skip exit some")
            + usual("testdox", "phpunit --testdox tests", "--filter nothing", "pass skip")
            + usual("teamcity", "phpunit --teamcity tests", None, "pass skip")
            + usual("colour", "phpunit --colors=always tests", "--filter no", "pass fail skip")
            + [("pass/list", "phpunit --list-tests tests")],
        )
    ],
    "bats": [
        (
            BATS,
            usual("plain", "bats .", "-f nothing", "pass fail skip")
            + usual("pretty", "TERM=xterm bats -p .", None, "pass skip")
            + [("pass/count", "bats -c .")],
        )
    ],
}
